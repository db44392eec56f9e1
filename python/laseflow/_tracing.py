"""Tells the engine what a script uses: files, listings, modules, programs and environment variables.

Audit hooks show most of it. Python raises no event for os.stat, os.readlink or os.environ, so those are wrapped.
What C code opens is seen by the engine itself.
"""

from __future__ import annotations

import os
import site
import sys
from _frozen_importlib_external import SourceFileLoader
from _functools import partial  # importing functools would slow the start of every step

from . import _channel
from ._stand_ins import Listing, Wrapper

TYPE_CHECKING = False  # importing typing would slow the start of every step
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from types import FrameType
    from typing import Any

# The folder from which this package was imported.
OWN = os.path.dirname(os.path.dirname(__file__))
# What libraries read here belongs to the machine, and is no part of a result.
SYSTEM = "/bin /etc /lib /lib64 /sbin /var/cache /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share"
SYSTEM += " /usr/local/lib /System /Library /private/etc /nix/store"
SYSTEM += " /usr/local/share/fonts /var/lib/ghostscript /var/lib/sss /var/lib/texmf"  # a laboratory's data may lie beside these
# These act for whoever called them.
HELPERS = {"os", "posixpath", "genericpath", "pathlib", "glob", "subprocess", "ctypes", "collections", "_collections_abc"}
# These list folders only to find modules.
FINDERS = {"importlib", "_frozen_importlib_external", "importlib_metadata", "pkgutil", "pkg_resources"}
# The compiled parts of these open no file by name.
PLAIN_PACKAGES = {"numpy", "scipy", "pandas", "matplotlib", "kiwisolver", "contourpy", "fontTools", "PIL", "sklearn", "yaml"}
# The flags of an open that the engine does not watch: see package watch.
UNSEEN = os.O_RDONLY | os.O_APPEND | os.O_SYNC | os.O_NOCTTY | os.O_CLOEXEC


def is_site(folder: str) -> bool:
    return os.path.basename(folder) in ("site-packages", "dist-packages")


def escape(path: str) -> str:
    """Make a path a glob that matches only itself."""
    return "".join(f"[{letter}]" if letter in "*?[" else letter for letter in path)


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def callers() -> Iterator[FrameType]:
    """Yield the helpers' frames that led here, innermost first, and then the frame that they act for."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_globals.get("__name__") not in (__name__, Wrapper.__module__):
            yield frame
            if package_of(frame) not in HELPERS:
                return
        frame = frame.f_back


class Tracer:
    def __init__(self, script: str) -> None:
        self.home = os.environ["LASEFLOW_WORKFLOW_FOLDER"]  # from which the engine reads a relative path
        self.own_modules: list[str] = []  # the files of those that are not installed
        self.told: set[tuple[str, str]] = set()
        self.standard_imports: set[str] = set()
        library = os.path.dirname(os.__file__)
        self.standard = [folder for folder in sys.path if os.path.dirname(folder) == library and not is_site(folder)]
        self.standard += [library, os.path.dirname(library) + "/python{}{}.zip".format(*sys.version_info)]
        self.installed = tuple(folder + "/" for folder in [*self.standard, _channel.folder(), OWN, *filter(is_site, sys.path)])
        system = SYSTEM.split()
        for prefix in {sys.prefix, sys.base_prefix} - {self.home}:
            system += [f"{prefix}/{name}" for name in ("bin", "etc", "lib", "lib64", "share", "ssl")]
        self.system = tuple(folder + "/" for folder in system if folder + "/" not in parents(self.home + "/", script))
        self.handlers: dict[str, Callable[..., None]] = {
            "open": self.on_open,
            "import": self.on_import,
            "os.listdir": self.on_listing,
            "os.scandir": self.on_listing,
            "glob.glob/2" if sys.version_info >= (3, 10) else "glob.glob": self.on_glob,
            "pathlib.Path.glob": lambda root, pattern: self.on_glob(os.fspath(pattern), True, root),
            "pathlib.Path.rglob": lambda root, pattern: self.on_glob(f"**/{pattern}", True, root),
            "os.mkdir": lambda path, _mode, dir_fd: self.on_change("mkdir", path, dir_fd),
            "os.remove": lambda path, dir_fd: self.on_change("change", path, dir_fd),
            "os.rename": self.on_rename,
            "shutil.rmtree": lambda path, *_: self.on_change("change", path),
            "sqlite3.connect": lambda path: self.on_open(path, None, os.O_RDWR),
            "subprocess.Popen": lambda program, *_: self.on_program(program),
            "os.posix_spawn": lambda program, *_: self.on_program(program),
            "os.system": lambda _: self.on_program("sh"),
            "ctypes.dlopen": self.on_library,
        }

    def start(self) -> None:
        _channel.send("interpreter", sys.executable)
        _channel.send("remark", "Python " + sys.version.split()[0])
        if sys.prefix != sys.base_prefix:
            _channel.send("open", f"{os.O_RDONLY} {sys.prefix}/pyvenv.cfg")
        for module in list(sys.modules.values()):  # such as a sitecustomize.py
            self.on_open(getattr(module, "__file__", None), None, os.O_RDONLY)
        _channel.send("start", "\n".join(self.installed + self.system))
        self.wrap_os()
        self.wrap_scandir()
        self.wrap_environment()
        self.wrap_loader()
        sys.meta_path.insert(0, self)
        self.hook_events()

    def finish(self) -> None:
        ahead = [folder for folder in self.search_path(sys.path) if not is_site(folder)]
        _channel.send("shadow", ",".join(sorted(self.standard_imports)) + " in " + ":".join(ahead))
        if self.own_modules:
            for folder in filter(is_site, sys.path):
                self.tell_editable_installs(folder)

    def tell_editable_installs(self, site_folder: str) -> None:
        """Note the files by which `pip install -e` led to one of the script's modules. Python read them as it started."""
        for name in os.listdir(site_folder) if os.path.isdir(site_folder) else []:
            if not name.endswith((".pth", "_finder.py")):
                continue
            path = os.path.join(site_folder, name)
            try:
                with open(path, errors="replace") as file:
                    words = file.read().replace("'", "\n").splitlines()  # a .pth has a path a line, and a finder quotes its paths
            except OSError:
                continue
            places = tuple(word for word in words if word.startswith("/"))
            if any(module.startswith(places) for module in self.own_modules):
                self.tell("open", f"{os.O_RDONLY} {path}")

    def tell(self, word: str, text: str) -> None:
        if (word, text) not in self.told:
            self.told.add((word, text))
            _channel.send(word, text)

    def is_users(self, frame: FrameType) -> bool:
        return not frame.f_code.co_filename.startswith((*self.installed, "<frozen"))

    def user_asks(self) -> bool:
        """Whether the user's own code led here, and not a library."""
        return any(self.is_users(frame) for frame in callers())

    def name_of(self, path: object) -> str | None:
        """Spell a path from the workflow's folder, or return None if what lies there is no use."""
        if not isinstance(path, (str, bytes, os.PathLike)):
            return None
        name = os.fsdecode(path)
        if name.startswith(self.installed):  # as nearly all do
            return None
        if not name.startswith("/") and os.getcwd() != self.home:
            name = os.path.join(os.getcwd(), name)
        whole = os.path.join(self.home, name) + "/"
        if whole.startswith(self.installed):
            return None
        if whole.startswith(self.system) and not name.endswith(".py") and not self.user_asks():
            return None
        return name

    def hook_events(self) -> None:
        handlers = self.handlers

        def on_event(event: str, args: tuple[Any, ...]) -> None:
            """Python calls this tens of thousands of times, and a method would take three times as long."""
            if event in handlers:
                handlers[event](*args)

        sys.addaudithook(on_event)

    def on_open(self, path: object, _mode: str | None, flags: int) -> None:
        if flags != UNSEEN and (name := self.name_of(path)):
            self.tell("open", f"{flags} {name}")

    def on_change(self, word: str, path: object, dir_fd: int = -1) -> None:
        if dir_fd == -1 and (name := self.name_of(path)):
            _channel.send(word, name)

    def on_rename(self, source: object, target: object, source_dir_fd: int, target_dir_fd: int) -> None:
        self.on_change("change", source, source_dir_fd)
        self.on_change("change", target, target_dir_fd)

    def on_listing(self, path: object) -> None:
        name = self.name_of("." if path is None else path)
        if name and not self.is_searching():
            self.tell("glob", os.path.join(escape(name), "*"))

    def on_glob(self, pattern: str | bytes, _recursive: bool, root: object = None, _dir_fd: object = None) -> None:
        start = self.name_of(root or ".")
        if start and self.name_of(os.path.join(start, os.fsdecode(pattern))):
            self.tell("glob", os.path.join(escape(start), os.fsdecode(pattern)))

    def is_searching(self) -> bool:
        """Whether a folder is read for a glob or an import, of which the engine is told more exactly."""
        for frame in callers():
            package = package_of(frame)
            if package in FINDERS or package == "glob" or (package == "pathlib" and frame.f_code.co_name.endswith("glob")):
                return True
        return False

    def on_stat(self, path: object) -> None:
        name = self.name_of(path)
        if not name or self.is_searching():
            return
        frames = list(callers())
        question = frames[-2].f_code.co_name if len(frames) > 1 else "stat"
        if question in ("realpath", "resolve"):  # which look at every folder on the way
            return
        wants_stamp = question in ("stat", "lstat", "getsize", "getmtime", "getctime") and self.user_asks()
        self.tell("stamp" if wants_stamp else "entry", name)

    def on_access(self, path: object) -> None:
        if name := self.name_of(path):
            self.tell("entry", name)

    def on_link(self, path: object) -> None:
        if name := self.name_of(path):
            self.tell("link", name)

    def on_variable(self, name: str) -> None:
        if not self.user_asks():
            return
        finds_program = any(frame.f_code.co_name == "get_exec_path" for frame in callers())  # which on_program notes more exactly
        if not finds_program:
            self.tell("variable", name)

    def on_program(self, program: str | bytes | os.PathLike[str]) -> None:
        if self.user_asks():
            word = os.fsdecode(program)
            path = self.name_of(word) if "/" in word else None
            self.tell("program", path or word)
            self.tell("unseen", "it starts " + word)

    def on_library(self, path: object) -> None:
        if path is not None and self.user_asks():
            self.tell("unseen", f"it loads {path}")
            if "/" in str(path):  # otherwise the loader looks for it, as the engine sees
                self.on_open(path, None, os.O_RDONLY)

    def on_import(self, module: str, compiled_file: str | None, *_: object) -> None:
        if module in ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver"):
            self.tell("unseen", "it starts other interpreters")
        if compiled_file is None or os.path.dirname(compiled_file) in self.standard:
            return
        self.on_open(compiled_file, None, os.O_RDONLY)
        package = module.partition(".")[0]
        if package not in PLAIN_PACKAGES:
            self.tell("unseen", "it imports " + package)

    def search_path(self, folders: Sequence[str]) -> list[str]:
        found = [os.path.abspath(folder) for folder in folders if isinstance(folder, str)]
        return [folder for folder in found if folder not in self.standard and folder != OWN]

    def find_spec(self, module: str, path: Sequence[str] | None, _target: object = None, /) -> None:
        """Note where an import looks, and leave the finding to the other finders."""
        if path is not None:
            own = [folder for folder in path if not f"{folder}/".startswith(self.installed)]
            if own:
                self.tell("module", module.rpartition(".")[2] + " in " + ":".join(self.search_path(own)))
        elif module in getattr(sys, "stdlib_module_names", ()):
            self.standard_imports.add(module)
        else:
            folders = self.search_path(sys.path)
            if site.ENABLE_USER_SITE and site.USER_SITE and site.USER_SITE not in folders:  # pip may yet make it
                folders.append(site.USER_SITE)
            self.tell("module", module + " in " + ":".join(folders))

    def wrap_os(self) -> None:
        for name, announce in {"stat": self.on_stat, "lstat": self.on_stat, "access": self.on_access, "readlink": self.on_link}.items():
            original = getattr(os, name)
            wrapper = Wrapper(original, announce)
            wrapper.__module__ = "os"
            setattr(os, name, wrapper)
            for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if original in abilities:
                    abilities.add(wrapper)

    def wrap_scandir(self) -> None:
        scandir = os.scandir

        def scandir_announced(path: Any = None) -> Any:
            is_direct = self.is_users(next(callers())) and not isinstance(path, int)
            return Listing(scandir(path)) if is_direct else scandir(path)

        os.scandir = partial(scandir_announced)  # which, like a built-in function, does not bind as a method
        os.supports_fd.add(os.scandir)

    def wrap_environment(self) -> None:
        environment: Any = type(os.environ)
        get, list_all = environment.__getitem__, environment.__iter__

        def get_announced(variables: object, name: str | bytes) -> Any:
            self.on_variable(os.fsdecode(name))
            return get(variables, name)

        def list_announced(variables: object) -> Any:
            self.on_variable("*")
            return list_all(variables)

        environment.__getitem__, environment.__iter__ = get_announced, list_announced

    def wrap_loader(self) -> None:
        loader: Any = SourceFileLoader
        get_code, get_data = loader.get_code, loader.get_data

        def get_data_unseen(module_loader: Any, path: str) -> Any:
            """Read installed code without waiting for the engine, which knows it by its package."""
            if not os.fspath(path).startswith(self.installed):
                return get_data(module_loader, path)
            with open(os.open(path, UNSEEN), "rb", buffering=0) as file:
                return file.read()

        def get_fresh_code(module_loader: Any, module: str) -> Any:
            """Compile the user's modules afresh. Python trusts a .pyc while its source keeps its size and its second."""
            if module_loader.path.startswith(self.installed):
                return get_code(module_loader, module)
            self.own_modules.append(module_loader.path)
            return module_loader.source_to_code(module_loader.get_data(module_loader.path), module_loader.path)

        loader.get_code, loader.get_data = get_fresh_code, get_data_unseen


def parents(*paths: str) -> set[str]:
    """The folders above some paths, each ending in a slash."""
    return {path[: i + 1] for path in paths for i, letter in enumerate(path) if letter == "/"}
