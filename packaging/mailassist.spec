# PyInstaller's recipe for the self-contained app, on Linux, Windows and macOS. Run it through build.py.
import re
import sys
from importlib import metadata
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

ROOT = Path(SPECPATH).parent
ICON = None if sys.platform == "linux" else str(ROOT / "build" / "icon.png")
UNUSED_MODULES = [
    *("readline", "tkinter", "curses", "dbm", "lib2to3", "setuptools", "pkg_resources", "pip"),
    *("matplotlib", "pandas", "PIL", "gensim", "pytest", "_pytest", "hypothesis", "mypy", "pygments", "yaml"),
    *("numba.cuda", "numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool", "zstandard._cffi"),
    *("PySide6.QtNetwork", "PySide6.QtOpenGL", "PySide6.QtDBus"),
]
UNUSED_QT = re.compile(
    r"Qt6?(Quick|Qml|Pdf|VirtualKeyboard|EglFS|EglFs|Network|OpenGL|WlShell)|opengl32sw"
    r"|plugins[/\\](egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations|wayland-graphics)"
    r"|(ivi|qt|wl|fullscreen)-shell"
    r"|q(eglfs|linuxfb|minimal|vnc|vkkhrdisplay|gtk3|pdf|tga|tiff|wbmp|icns)|virtualkeyboard"
)


def folder(source, target, skipped=(".py", ".pyc")):
    files = (path for path in (ROOT / source).rglob("*") if path.is_file() and path.suffix not in skipped)
    return [(str(path), str(target / path.parent.relative_to(ROOT / source))) for path in files]


# Its compiled modules share one library, whose name is a hash.
chardet_runtime = [file.name.partition(".")[0] for file in metadata.files("chardet") if "__mypyc" in str(file.parts[0])]

analysis = Analysis(
    [str(ROOT / "mailassist" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[
        # Bare folders import as namespace packages.
        *folder("models", Path("mailassist_models")),
        *folder("resources", Path("mailassist_resources")),
        *folder("mailassist/store/migrations", Path("mailassist/store/migrations")),
        *collect_data_files("chardet"),
        *collect_data_files("publicsuffixlist"),
    ],
    # These are imported from C, or by name.
    hiddenimports=[
        "numba._devicearray",
        *collect_submodules("chardet"),
        *chardet_runtime,
        *collect_submodules("mailassist.cli"),
    ],
    excludes=[*UNUSED_MODULES, "mailassist_models", "mailassist_resources"],
    # numba caches a kernel only if it has a source file. tnefparse's licence asks that it can be replaced.
    module_collection_mode=dict.fromkeys(["mailassist.embeddings", "mailassist.foldering", "tnefparse"], "py"),
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(["libpython*"])  # so that TLS, SQLite and X11 get the system's fixes
binaries, datas = ([each for each in toc if not UNUSED_QT.search(each[0])] for toc in (analysis.binaries, analysis.datas))
(ROOT / "build" / "bundled.txt").write_text(
    "\n".join(source for _, source, _ in [*analysis.pure, *binaries]), encoding="utf-8"
)

modules = PYZ(analysis.pure)
programs = [EXE(modules, analysis.scripts, exclude_binaries=True, name="mailassist", icon=ICON)]
if sys.platform != "linux":  # there, a program has either a console or none
    programs.append(
        EXE(modules, analysis.scripts, exclude_binaries=True, name="mailassist-window", icon=ICON, console=False)
    )
app = COLLECT(*programs, binaries, datas, name="mailassist")
if sys.platform == "darwin":
    BUNDLE(
        app,
        name="mailassist.app",
        icon=ICON,
        bundle_identifier="app.mailassist.mailassist",
        info_plist={"CFBundleExecutable": "mailassist-window", "LSBackgroundOnly": False},
    )
