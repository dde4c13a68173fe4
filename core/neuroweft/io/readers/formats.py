"""Which reader reads what. A new format is one module and one line here."""

import errno
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers import companions
from neuroweft.io.readers.bids import with_sidecars
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.limits import MOST_FILE_BYTES
from neuroweft.io.readers.recording import Stretch
from neuroweft.plugins import Registry
from neuroweft.tasks import Task
from neuroweft.wording import listed

_BY_SUFFIX = {
    ".nwb": "nwb:read_nwb",
    ".mat": "matlab:read_mat",
    ".npz": "numpy_files:read_npz",
    ".npy": "numpy_files:read_npy",
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), "nwb:read_hdf5"),
    ".fif": "eeg:read_fif",
    **dict.fromkeys((".edf", ".bdf"), "edf:read_edf"),
    ".vhdr": "eeg:read_brainvision",
    ".gdf": "eeg:read_gdf",
    ".cnt": "eeg:read_cnt",
    ".xdf": "xdf:read_xdf",
    **dict.fromkeys(
        (
            *(*companions.BLACKROCK, *companions.NEURALYNX),
            *(".plx", ".nex", ".smr", ".rhd", ".rhs", ".continuous", ".abf"),
        ),
        "rigs:read_rig",
    ),
    ".set": "eeglab:read_eeglab",
    ".c3d": "c3d:read_c3d",
    **dict.fromkeys((".rdata", ".rda", ".rds"), "r_files:read_r"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".mot", ".sto"), "text:read_text"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook:read_workbook"),
    ".raw": "eeg:read_egi",
    ".eve": "eeg:read_mne_events",
}
_BY_CONTENT = {
    "structure.oebin": "rigs:read_rig",
    "signal1.bin": "eeg:read_egi",
    "spike_times.npy": "phy:read_phy",
    "F.npy": "suite2p:read_suite2p",
    "plane*/F.npy": "suite2p:read_suite2p",
    "plane*/Fall.mat": "suite2p_matlab:read_planes",
}
READERS = Registry(
    "reader",
    "neuroweft.readers",
    {suffix: f"{__package__}.{home}" for suffix, home in _BY_SUFFIX.items()},
)
FOLDER_READERS = Registry(
    "folder reader",
    "neuroweft.folder_readers",
    {sign: f"{__package__}.{home}" for sign, home in _BY_CONTENT.items()},
)
"""Folders that are one recording, by a file that they hold."""
_READ_WHOLE = (".csv", ".tsv", ".txt", ".xlsx", ".npz", ".mat", ".rdata", ".rda", ".rds")
_TABLES = {suffix for suffix, home in _BY_SUFFIX.items() if home.startswith(("text", "workbook"))}
_RECORDED = {".nwb"} | {
    suffix for suffix, home in _BY_SUFFIX.items() if home.startswith(("eeg", "edf", "xdf", "rigs"))
} - {".raw", ".eve"}
_MNE_RESULT = re.compile(r"[-_](eve|annot|ave|cov|fwd|ica|inv|proj|src|trans)\.fif$")
_NOT_RAW = ("code", "derivatives", "phenotype", "sourcedata", "stimuli")
"""Folders that BIDS sets apart from a data set's recordings."""
_NO_DATA = ("readme", "license", "licence", "changes", ".", "~$")


def read(path: Path) -> Task[Contents]:
    """What a file holds. Whatever goes wrong becomes an InputError that names the file."""
    try:
        reader = _reader(path)
    except ImportError as error:
        raise damaged(path, error) from error
    try:
        contents = yield from reader(path)
        return with_sidecars(path, contents) if companions.is_bids_recording(path) else contents
    except InputError as error:
        if str(error).startswith("Cannot read "):  # a companion, or a stretch of samples
            raise
        raise InputError(f"Cannot read {path.name}. {error}") from error
    except Exception as error:  # libraries fail on damaged files in every way there is
        raise damaged(path, error) from error


def check_total_size(paths: Sequence[Path]) -> None:
    whole = (p for p in paths if p.suffix.lower() in _READ_WHOLE and p.is_file())
    if len(paths) > 1 and sum(path.stat().st_size for path in whole) > 2 * MOST_FILE_BYTES:
        raise InputError(
            f"Together these files hold more than the limit of {2 * MOST_FILE_BYTES / 1e9:.0f} GB."
            " Import fewer at a time."
        )


def damaged(path: Path, error: Exception) -> InputError:
    """What a library's error means for the user. It is damage unless it shows another cause."""
    return InputError(f"Cannot read {path.name}. {_cause(error)}")


def guarded(path: Path, read: Stretch) -> Stretch:
    """For samples that stay on disk, where a fault shows only once they are read."""

    def careful(start: int, stop: int) -> Array:
        try:
            return read(start, stop)
        except Exception as error:
            raise damaged(path, error) from error

    return careful


def _cause(error: Exception) -> str:
    said = "" if isinstance(error, LookupError) else str(error).strip()
    detail = (said or "a part is missing").splitlines()[0][:200].rstrip(".")
    code = getattr(error, "errno", None)
    if isinstance(error, PermissionError):
        return "Close it in other programs, or get access."
    if isinstance(error, MemoryError) or code == errno.ENOMEM:
        return "It needs more memory than is free. Close other programs, or save a part of it."
    if isinstance(error, ImportError):
        return f"A library for this format does not load ({detail}). Install Neuroweft again."
    if isinstance(error, NotImplementedError):
        return f"This variant of its format is not read ({detail}). Export it in another way."
    if isinstance(error, RecursionError):
        return "Its parts are nested too deeply. Save the data in a simpler form."
    if isinstance(error, FileNotFoundError):
        name = Path(error.filename).name if error.filename else detail
        return f"A file that it needs is missing ({name}). Keep a recording's files together."
    if code in (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.ESTALE):
        return f"The system could not read it ({detail}). Check the drive, and try again."
    return (
        f"It is damaged, cut short or in another format than its name says ({detail}). Copy or"
        " export it again."
    )


def recordings_in(paths: Sequence[str]) -> list[Path]:
    """The paths, with each folder replaced by its recordings of the commonest type."""
    found: list[Path] = []
    listing = cache(companions.files_in)
    for path in (Path(path).expanduser().resolve() for path in paths):
        if not (files := _recordings(path, listing)):
            raise InputError(f"The folder {path.name} holds no file of a type that can be read.")
        found += _commonest(files) if path.is_dir() else files
    return list(dict.fromkeys(found))


def readable_in(path: Path) -> list[Path]:
    """Every recording in and below a folder, in natural order; a file stands for its own."""
    return list(_recordings(path, cache(companions.files_in)))


def left_out_notes(paths: Sequence[str], used: Iterable[str | Path]) -> list[str]:
    """Name the files of these folders that are none of ``used``, and no companion of one."""
    kept, listing = {Path(path).resolve() for path in used}, cache(companions.files_in)
    bids = any(map(companions.is_bids_recording, kept))
    names = [
        file.relative_to(folder).as_posix()
        for folder in (Path(path).expanduser().resolve() for path in paths)
        if folder.is_dir()
        for file in _entries(folder)
        if kept.isdisjoint((file, companions.leader(file, listing)))
        and not (bids and companions.is_bids_sidecar(file))
    ]
    sentence = f"Other files in the folder were not read ({len(names):,} in all: "
    return [f"{sentence}{listed(names, most=6)})."] if names else []


def _recordings(path: Path, listing: companions.Siblings) -> Counter[Path]:
    """Each recording, with the number of its files."""
    leaders = Counter(companions.leader(file, listing) for file in _entries(path))
    if not path.is_dir():
        return leaders
    files = [file for file in leaders if file.is_dir() or file.suffix.lower() in READERS]
    files = [file for file in files if companions.is_bids_recording(file)] or files
    return Counter({file: leaders[file] for file in files})


def _entries(path: Path) -> list[Path]:
    """The files in and below a folder. One that is itself a recording counts as a file."""
    if not path.is_dir() or _folder_sign(path):
        return [path]
    aside = _NOT_RAW if (path / "dataset_description.json").is_file() else ()
    return [
        file
        for entry in sorted(path.iterdir(), key=lambda entry: natural(entry.name))
        if not entry.name.lower().startswith(_NO_DATA)
        and entry.name not in aside
        and not (entry.is_dir() and entry.is_symlink())
        for file in _entries(entry)
    ]


def _commonest(files: Counter[Path]) -> list[Path]:
    """Tables beside recordings describe them, however many there are."""
    types = {file: file.suffix.lower() * file.is_file() for file in files}
    stems, recorded = {file.stem for file in files}, not _RECORDED.isdisjoint(types.values())
    likely = [
        file
        for file in files
        if not _MNE_RESULT.search(file.name)
        and not (types[file] in _TABLES and (recorded or companions.describes_others(file, stems)))
    ] or list(files)
    counts: Counter[str] = Counter()
    for file in likely:
        counts[types[file]] += files[file]
    commonest = max(("", *READERS), key=lambda suffix: counts[suffix])
    return [file for file in likely if types[file] == commonest]


def natural(name: str) -> list[str | int]:
    """A key by which "trial 2" comes before "trial 10"."""
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _folder_sign(folder: Path) -> str | None:
    if not folder.is_dir():
        return None
    return next(
        (sign for sign in FOLDER_READERS if any(map(Path.is_file, folder.glob(sign)))), None
    )


def _reader(path: Path) -> Callable[[Path], Task[Contents]]:
    if not path.exists():
        raise InputError(f"There is no file {path}. Check its name and its folder.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Copy or export it again.")
    if sign := _folder_sign(path):
        return FOLDER_READERS.load(sign)
    if path.is_file() and path.suffix.lower() in READERS:
        return READERS.load(path.suffix.lower())
    raise InputError(
        f"{path.name} is of no type that Neuroweft reads. It reads {', '.join(READERS)} files,"
        " and folders from phy, Kilosort, suite2p, Open Ephys and EGI."
    )
