"""What a Tracer puts in the place of those parts of the module os that raise no audit event."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # importing typing would slow the start of every step
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Wrapper:
    """A function that is announced before it is called. Like a built-in one, it does not bind as a method."""

    def __init__(self, function: Callable[..., Any], announce: Callable[[object], None]) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__
        self.announce = announce

    def __call__(self, path: object, *args: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            self.announce(path)
        return self.__wrapped__(path, *args, **options)

    def __reduce__(self) -> str:
        return self.__name__


class Listing:
    """What os.scandir returns, with entries that go through os.stat."""

    def __init__(self, entries: Any) -> None:
        self.entries = entries
        self.close = entries.close

    def __iter__(self) -> Listing:
        return self

    def __next__(self) -> Entry:
        return Entry(next(self.entries))

    def __enter__(self) -> Listing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Entry:
    """An os.DirEntry, whose own stat is written in C and cannot be wrapped."""

    def __init__(self, entry: os.DirEntry[Any]) -> None:
        self.name, self.path, self.inode = entry.name, entry.path, entry.inode
        self.is_dir, self.is_file, self.is_symlink = entry.is_dir, entry.is_file, entry.is_symlink

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)
