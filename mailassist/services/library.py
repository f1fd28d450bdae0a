"""Opens a library and reads what it holds. These reads need no rule, and are quick to import."""

from mailassist.store.accounts import account_id, account_named, all_accounts, settings_of, synced_at
from mailassist.store.folders import all_folders, last_change, pins
from mailassist.store.imports import imported_paths
from mailassist.store.journal import last_standing, past_filings
from mailassist.store.library import Library, data_version
from mailassist.store.mail import (
    all_ids,
    folder_ids,
    ids_in_folder,
    ids_in_folders,
    ids_within,
    listing_rows,
    original,
    original_or_empty,
    require,
    summaries,
)
from mailassist.store.outbox import counts, dismiss, failed_moves, has_open, last_failure, pending_moves
from mailassist.store.remote import any_trimmed, trimmed_sizes
from mailassist.store.search import last_id
from mailassist.store.tags import banned, has_untagged

__all__ = [
    "Library",
    "account_id",
    "account_named",
    "all_accounts",
    "all_folders",
    "all_ids",
    "any_trimmed",
    "banned",
    "counts",
    "data_version",
    "dismiss",
    "failed_moves",
    "folder_ids",
    "has_open",
    "has_untagged",
    "ids_in_folder",
    "ids_in_folders",
    "ids_within",
    "imported_paths",
    "last_change",
    "last_failure",
    "last_id",
    "last_standing",
    "listing_rows",
    "original",
    "original_or_empty",
    "past_filings",
    "pending_moves",
    "pins",
    "require",
    "settings_of",
    "summaries",
    "synced_at",
    "trimmed_sizes",
]
