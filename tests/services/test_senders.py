import pytest

from mailassist.records import Flags
from mailassist.services.filing import keep
from mailassist.services.senders import bulk_senders, inbox_mail
from mailassist.store.mail import set_flags
from tests.mailboxes import add_mail, mail

SHOP = "Lamp Shop <offers@lamps.example>"


def offer(status, link="<mailto:stop@lamps.example>, <https://lamps.example/stop>"):
    return mail(sender=SHOP, list_unsubscribe=link, list_id="<a1.lamps.example>", status=status)


def post(sender):
    return mail(
        sender=sender, list_id="Choir <choir.lists.example>", list_post="<mailto:choir@lists.example>"
    )


def test_bulk_senders_are_listed_by_volume(library, command):
    inbox = [offer("O"), offer("O"), offer("O"), mail("Your order", sender=SHOP), post("a@x.example"), mail()]
    add_mail(library, {"Inbox": inbox, "Offers": [offer("RO")], "Choir": [post("b@x.example")]})
    shop, choir = command("senders", "--json")
    del shop["latest"]
    assert shop == {
        "account": "Local",
        "name": "Lamp Shop",
        "address": "offers@lamps.example",
        "list": None,
        "messages": 4,
        "in_inbox": 3,
        "unread_share": 0.75,
        "folders": {"Offers": 1},
        "unsubscribe": "https://lamps.example/stop",
    }
    assert [choir[key] for key in ("name", "list", "messages", "unread_share")] == [
        "Choir",
        "choir.lists.example",
        2,
        None,
    ]
    assert "75%" in command("senders").stdout


def test_flagged_kept_and_personal_mail_is_left_out_of_a_sweep(library):
    ids = add_mail(library, {"Inbox": [offer("O"), offer("O"), offer("O"), mail("Your order", sender=SHOP)]})
    set_flags(library, {ids[0]: Flags(flagged=True)})
    keep(library, [ids[1]])
    assert inbox_mail(library, bulk_senders(library)[0]) == [ids[2]]


@pytest.mark.parametrize(
    ("link", "offered"),
    [
        (
            "<javascript:alert(1)>, <mailto:stop@lamps.example?subject=x>",
            "mailto:stop@lamps.example?subject=x",
        ),
        ("<file:///etc/passwd>", None),
        ("<https://l\u0430mps.example/>", None),
        ("https://lamps.example/stop", "https://lamps.example/stop"),
    ],
)
def test_only_web_and_mail_addresses_are_offered(library, link, offered):
    add_mail(library, {"Inbox": [offer("O", link)]})
    assert bulk_senders(library)[0].unsubscribe == offered


@pytest.mark.parametrize("field", ["x_mailing_list", "list_subscribe", "in_reply_to"])
def test_a_list_without_list_post_is_still_one_sender(library, field):
    fields = {field: "<a@lists.example>", "list_id": "<choir.lists.example>", "list_unsubscribe": "<x>"}
    add_mail(library, {"Inbox": [mail(sender=f"{name}@x.example", **fields) for name in "ab"]})
    assert [(each.key, each.messages) for each in bulk_senders(library)] == [("choir.lists.example", 2)]
