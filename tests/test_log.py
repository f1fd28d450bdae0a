import logging

from mailassist import log
from mailassist.log import LOG_NAME, start_log

LOGGER = logging.getLogger("mailassist.anywhere")


def test_it_is_bounded_and_private(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 5000)
    start_log(tmp_path)
    assert list(tmp_path.iterdir()) == []
    for number in range(50):
        LOGGER.info("%d %s", number, "x" * 9000)
    files = sorted(tmp_path.iterdir())
    assert [file.name for file in files] == [LOG_NAME, f"{LOG_NAME}.1"]
    assert all(file.stat().st_size <= 5000 and file.stat().st_mode & 0o077 == 0 for file in files)
    assert " 49 x" in files[0].read_text()


def test_an_exceptions_own_text_is_left_out(tmp_path):
    start_log(tmp_path)
    subject = "private"
    try:
        int(subject)
    except ValueError:
        LOGGER.exception("It failed")
    logged = (tmp_path / LOG_NAME).read_text()
    assert "ValueError" in logged and "test_log.py" in logged and subject not in logged


def test_a_log_that_cannot_be_written_disturbs_nothing(tmp_path, capsys):
    start_log(tmp_path / "missing")
    LOGGER.warning("It goes nowhere")
    assert capsys.readouterr().err == ""
