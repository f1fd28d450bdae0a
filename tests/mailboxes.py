"""Invented mail for tests."""

import mailbox
import random
from email.message import EmailMessage
from email.utils import formatdate
from itertools import count

from mailassist.services.importing import find_mail, import_mail
from mailassist.store.folders import all_folders
from mailassist.store.mail import all_ids, summaries

START = 1_700_000_000
TOPICS = {
    "Garden": "compost seedlings tomato mulch pruning greenhouse trowel weeds harvest soil",
    "Money": "invoice payment balance overdue transfer statement interest refund account receipt",
    "Travel": "flight hotel boarding luggage passport itinerary departure gate ferry booking",
    "Choir": "rehearsal soprano concert anthem conductor score tenor encore hymn piano",
}
FILLER = "please thanks soon today note about with would could next week again see call"
_numbers = count()


def mail(
    subject="Hello", body="Some text.", sender="ada@example.org", to="me@example.org", date=None, **headers
):
    """One message's bytes. Each is an hour newer than the last, unless given a date."""
    number = next(_numbers)
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Date"] = formatdate(START + 3600 * number if date is None else date)
    for name, value in ({"message_id": f"<{number}@example.org>"} | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message.as_bytes()


def about(topic, chance, **fields):
    words = TOPICS[topic].split()
    body = " ".join(chance.choices(words, k=8) + chance.choices(FILLER.split(), k=12))
    sender = f"{topic.lower()[::-1]}{chance.randrange(3)}@{topic.lower()[::-1]}.example"
    return mail(**{"subject": " ".join(chance.sample(words, 3)), "body": body, "sender": sender} | fields)


def filed_by_topic(each=15, seed=0):
    """{folder: [message]}, with the folders' mail mixed in time."""
    chance = random.Random(seed)
    folders = {topic: [] for topic in TOPICS}
    for topic in chance.sample(list(TOPICS) * each, len(TOPICS) * each):
        folders[topic].append(about(topic, chance))
    return folders


def write_mboxes(root, folders):
    """Appends to one mbox for each folder."""
    for path, messages in folders.items():
        file = root / f"{path}.mbox"
        file.parent.mkdir(parents=True, exist_ok=True)
        box = mailbox.mbox(file)
        for message in messages:
            box.add(message)
        box.close()
    return root


def add_mail(library, folders, account="Local"):
    """Imports {folder: [message]}, and returns the ids of the new messages in ascending order."""
    before = set(all_ids(library))
    root = write_mboxes(library.folder.parent / f"mail-{next(_numbers)}", folders)
    import_mail(library, find_mail([root], account))
    return sorted(set(all_ids(library)) - before)


def folder(library, path):
    return next(each for each in all_folders(library) if each.path == path)


def paths_of(library, message):
    paths = {each.id: each.path for each in all_folders(library)}
    return sorted(paths[each] for each in summaries(library, [message])[0].folders)
