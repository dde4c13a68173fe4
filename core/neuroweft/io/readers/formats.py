"""Which reader reads what. A new format is one module and one line here."""

from collections.abc import Callable, Sequence
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.io.readers import companions
from neuroweft.io.readers.bids import with_sidecars
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.faults import damaged
from neuroweft.io.readers.limits import MOST_FILE_BYTES
from neuroweft.plugins import Registry
from neuroweft.tasks import Task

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
TABLES = {suffix for suffix, home in _BY_SUFFIX.items() if home.startswith(("text", "workbook"))}
RECORDED = {".nwb"} | {
    suffix for suffix, home in _BY_SUFFIX.items() if home.startswith(("eeg", "edf", "xdf", "rigs"))
} - {".raw", ".eve"}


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


def folder_sign(folder: Path) -> str | None:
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
    if sign := folder_sign(path):
        return FOLDER_READERS.load(sign)
    if path.is_file() and path.suffix.lower() in READERS:
        return READERS.load(path.suffix.lower())
    raise InputError(
        f"{path.name} is of no type that Neuroweft reads. It reads {', '.join(READERS)} files,"
        " and folders from phy, Kilosort, suite2p, Open Ephys and EGI."
    )
