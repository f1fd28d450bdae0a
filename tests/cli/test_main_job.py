"""Import, train, suggest, file and undo, as a script would."""

import os
import random
import subprocess
import sys
import zipfile

from tests.mailboxes import about, filed_by_topic, mail, write_mboxes


def python(*arguments):
    headless = {
        k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return subprocess.run(
        [sys.executable, *arguments], env=headless, capture_output=True, encoding="utf-8", check=True
    )


def test_the_main_job(command, tmp_path):
    inbox = [about("Travel", random.Random(1), message_id="<new@x>")]
    command("import", write_mboxes(tmp_path / "mail", filed_by_topic() | {"Inbox": inbox}))
    assert command("train", "--json") == [{"messages": 61}]
    [record] = command("suggest", "--json")
    assert (record["message_id"], len(record["suggestions"])) == ("new@x", 3)
    assert record["suggestions"][0]["folder"] == "Travel"
    command("file", record["id"], "--to", "Travel")
    assert command("suggest", "--json") == []
    assert record["id"] in [each["id"] for each in command("list", "--folder", "Travel", "--json")]
    command("undo")
    assert command("suggest", "--json") == [record]


def test_mistakes_get_one_line(command, tmp_path):
    command("import", write_mboxes(tmp_path / "mail", {"Travel": [mail()]}))
    for arguments, expected in [
        (["suggest", "--folder", "Travl"], "Did you mean 'Travel'?"),
        (["file", 7, "--to", "Travel"], "no message 7"),
        (["undo"], "nothing to undo"),
        (["file", "x", "--to", "Travel"], "not a valid message id"),
        (["lst"], "--help"),
        (["--libary"], "--help"),
        (["import", tmp_path / "mail", "--account", "caf\udce9"], "not valid text"),
    ]:
        [line] = command(*arguments, fails=True).stderr.splitlines()
        assert expected in line


def test_mail_cannot_control_the_terminal(command, tmp_path):
    hostile = b"From: a@b.example\nSubject: =?utf-8?q?=1B[2Jboo?=\n\nText\n"
    command("import", write_mboxes(tmp_path / "mail", {"Inbox": [hostile], "A": [mail()]}))
    for name in ("list", "suggest"):
        output = command(name).stdout
        assert "boo" in output and "\x1b" not in output


def test_the_demo_prints_without_a_display():
    output = python("-m", "mailassist", "--demo").stdout
    assert output.count("Keywords: ") == output.count("Tags: ") == output.count("        1. ") == 59


def test_the_command_line_starts_without_heavy_imports():
    code = "import sys; from mailassist.cli import filing, folders, listing, main; print(*sys.modules)"
    assert not {"numpy", "numba", "sklearn", "PySide6", "imapclient"} & set(python("-c", code).stdout.split())


def test_models_that_outlive_their_account_are_reported(command, library, tmp_path, monkeypatch):
    command("import", write_mboxes(tmp_path / "mail", {"Travel": [mail()]}))
    (library.folder / "models").mkdir(exist_ok=True)
    (library.folder / "models" / "meaning.npz").touch()
    monkeypatch.setattr("shutil.rmtree", lambda *_, **__: None)  # as in a read-only folder
    assert "remain" in command("account", "remove", "Local", "--yes", fails=True).stderr


def test_mail_cannot_steer_the_terminal(command, tmp_path):
    with zipfile.ZipFile(tmp_path / "mail.zip", "w") as archive:
        archive.writestr("\x1b[2J\u202ea.pst", b"!BDN")
    error = command("import", tmp_path / "mail.zip", fails=True).stderr
    (tmp_path / "a.eml").write_text(
        "From: a@example.org\nSubject: Pay \u202efdp.exe\n\n\u202e\x9b2J", "utf-8"
    )
    command("import", tmp_path / "a.eml")
    listed = command("list", "--full").stdout
    assert "a.pst" in error and "Pay fdp.exe" in listed
    assert set(error + listed).isdisjoint("\x1b\x9b\u202e")


def test_every_listed_command_loads_and_has_help(command):
    names = [
        line.split()[0]
        for line in command("--help").stdout.partition("Commands:\n")[2].splitlines()
        if line[2] != " "
    ]
    assert len(names) > 20
    for name in names:
        assert f" {name} [OPTIONS]" in command(name, "--help").stdout
