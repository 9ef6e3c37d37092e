"""The posterior draws on disk: one netCDF file for each series, named SERIES.KEY.CHECKSUM.nc.

The checksum is of the whole file and is checked before the file is opened, so damage of any kind means
a new fit and never a wrong number.
"""

import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from model.core.files import PARTIAL, replacing

if TYPE_CHECKING:
    import xarray as xr

    from model.fitting.job import Job

NAME = re.compile(r"(?P<stem>[a-z0-9-]+\.[0-9a-f]{20})\.(?P<checksum>[0-9a-f]{8})\.nc")


@dataclass(frozen=True)
class Cache:
    folder: Path

    def find(self, job: "Job") -> Path | None:
        """The job's file, if there is one and it is intact."""
        for path in self.folder.glob(f"{stem(job)}.*.nc"):
            if path.name == f"{stem(job)}.{_checksum(path)}.nc":
                return path
            path.unlink(missing_ok=True)
        return None

    def draws(self, job: "Job") -> "xr.DataTree":
        """From the job's file, or made again if that is lost."""
        path = self.find(job)
        return load(path) if path else job.fit()

    def save(self, job: "Job", fit: "xr.DataTree") -> Path:
        from model.fitting.stored import for_storing

        # The file is laid out in memory, because HDF5 does not recover from a full disk.
        with for_storing(fit).to_netcdf(engine="h5netcdf") as content:
            path = self.folder / f"{stem(job)}.{zlib.crc32(content):08x}.nc"
            with replacing(path) as scratch:
                scratch.write_bytes(content)
        return path

    def keep_only(self, stems: Collection[str]) -> None:
        """Delete superseded draws, and what a killed run left half written."""
        for path in self.folder.glob("*.nc"):
            ours = NAME.fullmatch(path.name)
            if path.name.startswith(PARTIAL) or (ours and ours["stem"] not in stems):
                path.unlink(missing_ok=True)


def stem(job: "Job") -> str:
    return f"{job.series.name.slug}.{job.key}"


def load(path: Path) -> "xr.DataTree":
    import xarray as xr

    from model.fitting.stored import completed

    return completed(xr.load_datatree(path, engine="h5netcdf"))


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"
