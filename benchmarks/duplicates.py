"""How often the search for duplicate folders is wrong, and how many planted ones it finds.

    python benchmarks/duplicates.py DATA_FOLDER

Each mailbox is first searched as its owner left it. Then, one folder of ten or more messages at a time,
the newest quarter is moved to a folder with an unrelated name, or with a letter dropped from the name.
"""

import argparse
import tempfile
from pathlib import Path

from mailboxes import ACCOUNT, OWNERS, print_table, unpack

from mailassist.records import Folder
from mailassist.services.filing import file_messages, undo
from mailassist.services.folders import create_folder, suggestible
from mailassist.services.importing import import_paths
from mailassist.services.library import Library, all_folders, folder_ids
from mailassist.services.tidying import clutter

MAILBOXES = (*OWNERS, "taylor-m", "kean-s", "arnold-j", "lists-2021")


def is_found(library: Library, folder: Folder, path: str) -> bool:
    twin = create_folder(library, ACCOUNT, path)
    newest = folder_ids(library, folder.id, folder.size // 4).tolist()
    file_messages(library, [(message, twin.id) for message in newest])
    found = any(
        {each.folder.id, each.into.id} == {folder.id, twin.id} for each in clutter(library).duplicates
    )
    undo(library)
    return found


def mistyped(folder: Folder) -> str:
    place = len(folder.path) - len(folder.name) // 2 - 1
    return folder.path[:place] + folder.path[place + 1 :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data, rows = parser.parse_args().data, []
    for name in MAILBOXES:
        with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
            import_paths(library, [unpack(data, name, Path(scratch))], name)
            folders, offered = suggestible(all_folders(library)), len(clutter(library).duplicates)
            large = [folder for folder in folders if folder.size >= 10]
            renamed = sum(is_found(library, folder, "Elsewhere") for folder in large)
            typos = sum(is_found(library, folder, mistyped(folder)) for folder in large)
            rows.append([name, len(folders), offered, len(large), typos, renamed])
    rows.append(["All", *map(sum, list(zip(*rows, strict=True))[1:])])
    print_table(
        ["Mailbox", "Folders", "Offered as it is", "Planted", "Found, mistyped", "Found, unrelated name"],
        rows,
    )


if __name__ == "__main__":
    main()
