import pytest

from mailassist.sources.discover import Store, discover


@pytest.fixture(autouse=True)
def no_system_mail(monkeypatch):
    monkeypatch.delenv("MAIL", raising=False)
    monkeypatch.delenv("MAILDIR", raising=False)


def test_offers_profiles_that_hold_mail_wherever_they_are(tmp_path):
    listed, elsewhere = tmp_path / ".thunderbird", tmp_path / "disk" / "100% mail"
    for folder in (listed / "a.main" / "ImapMail", listed / "b.unused", elsewhere / "Mail"):
        folder.mkdir(parents=True)
    (listed / "profiles.ini").write_text(
        "[General]\nVersion=2\n[Profile0]\nName=main\nPath=a.main\n[Profile1]\nName=unused\nPath=b.unused\n"
        f"[Profile2]\nName=old\nIsRelative=0\nPath={elsewhere}\n"
    )
    assert discover(tmp_path) == [
        Store("Thunderbird (main)", listed / "a.main"),
        Store("Thunderbird (old)", elsewhere),
    ]


def test_offers_each_store_once_and_no_empty_one(tmp_path, monkeypatch):
    (tmp_path / "Maildir" / "cur").mkdir(parents=True)
    (tmp_path / "Mail").mkdir()
    (tmp_path / "mbox").touch()
    (tmp_path / ".thunderbird").mkdir()
    (tmp_path / ".thunderbird" / "profiles.ini").write_bytes(b"\xff damaged")
    monkeypatch.setenv("MAILDIR", str(tmp_path / "Maildir"))
    assert discover(tmp_path) == [Store("Mail folder (Maildir)", tmp_path / "Maildir")]
