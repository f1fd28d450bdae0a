from mailassist.services.threads import thread_in_folder
from mailassist.store.mail import ids_in_folder
from tests.mailboxes import add_mail, folder, mail


def threads(library, *messages):
    """Each message's thread, as places in `messages`."""
    ids = add_mail(library, {"Inbox": messages, "Elsewhere": [mail("Re: Plans", references="<a@x>")]})
    inbox = folder(library, "Inbox").id
    ids = [each for each in ids if each in ids_in_folder(library, inbox)]
    return [[ids.index(each) for each in thread_in_folder(library, message, inbox)] for message in ids]


def test_references_join_a_chain_whatever_the_subject(library):
    chain = mail("Plans", message_id="<a@x>"), mail("New", message_id="<b@x>", in_reply_to="<a@x>")
    assert threads(library, *chain, mail("Re: New", in_reply_to="<b@x>"), mail("Plans")) == [
        [0, 1, 2]
    ] * 3 + [[3]]


def test_a_subject_joins_only_a_reply_among_the_same_people(library):
    stranger = mail("Re: Lunch", sender="zed@else.example")
    reply = mail("Antw: AW: RE: lunch", sender="bob@example.org", to="ada@example.org")
    found = threads(library, mail("Lunch"), reply, stranger, mail("Receipt"), mail("Receipt"))
    assert found == [[0, 1], [0, 1], [2], [3], [4]]
