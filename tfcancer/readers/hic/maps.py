"""Hi-C maps: .cool, .mcool, .hic, the Ren lab's dense matrices, and BEDs of domains."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, NAMES, STRIDE, Build, locus
from tfcancer.genome.contacts import ContactMap
from tfcancer.genome.liftover import lift_intervals
from tfcancer.readers.builds import build_named, build_of_lengths
from tfcancer.readers.hic.dense import FINEST_RESOLUTION, RawMap, is_dense_matrix, read_dense
from tfcancer.readers.regions import build_of_regions, read_regions
from tfcancer.readers.tables import head
from tfcancer.readers.values import chromosome_number

# The DeepCNA paper's coarser maps.
USUAL_RESOLUTION = 500_000
HDF5, JUICER = b"\x89HDF", b"HIC\0"
# Shorter regions than this, on average, are peaks or the numbers of bins.
SHORTEST_DOMAINS = 10_000
# Regions are bins if this share of them have one length. Each chromosome's last is shorter, and called domains vary.
EQUAL_BINS_SHARE, FEWEST_BINS = 0.85, 10


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def is_contact_file(path: Path) -> bool:
    """Whether the file is a .cool, a .mcool or a .hic, by its first bytes."""
    return _signature(path) in (HDF5, JUICER)


def read_raw_map(path: Path, resolution: int | None = None, build: Build | None = None) -> RawMap:
    """A map or a folder of dense matrices, on its own build. The arguments are as for `read_hic`."""
    if path.is_dir():
        return read_dense([file for file in sorted(path.iterdir()) if file.is_file() and file.name[0] != "."], build)
    if is_contact_file(path):
        try:
            return (_juicer if _signature(path) == JUICER else _cooler)(path, resolution)
        except (RuntimeError, OSError, KeyError) as error:
            raise UserError(f"{path} cannot be read as a Hi-C map ({error}). Copy or download it again.") from error
    if is_dense_matrix(top := head(path)):
        return read_dense([path], build)
    domains = read_regions(path)
    # A list of contacts starts like a BED, but has each bin many times.
    are_contacts = domains.duplicated().mean() > 0.5 or is_dense_matrix(top[1:])
    if are_contacts or (domains.end - domains.start).mean() < SHORTEST_DOMAINS:
        raise UserError(
            f"{path} holds contacts or short regions, and no domains. Give a BED of domains, a dense matrix "
            "without a header, or a .cool (`cooler load` makes one)."
        )
    lengths = (domains.end - domains.start + 1).value_counts()
    if len(domains) >= FEWEST_BINS and lengths.iloc[0] >= EQUAL_BINS_SHARE * len(domains):
        raise UserError(
            f"{path} holds equal bins of {lengths.index[0]:,} bases, which say nothing of contacts, and no domains. "
            "Give a BED of called domains, or the map that these bins belong to as a .cool (`cooler load` makes one)."
        )
    return RawMap("domain BED", build_of_regions(path, domains, build), domains)


def read_hic(
    source: str | Path, resolution: int | None = None, chain: Path | None = None, build: Build | None = None
) -> ContactMap:
    """Read a Hi-C map, on GRCh37. Bins that have no place there are left out.

    Args:
        source: a file, or a folder of dense matrices. `FILE::40000` picks a resolution for that file alone.
        resolution: the bins' length, for a file that has several; by default the nearest to 500 kb.
        chain: a UCSC chain to GRCh37, for a build other than that and GRCh38.
        build: the map's build, if it does not tell.
    """
    name, _, own = str(source).partition("::")
    if own and not own.rpartition("/")[2].isdecimal():
        raise UserError(f"{source} names no resolution. Write it like map.mcool::40000.")
    path = Path(name)
    raw = read_raw_map(path, int(own.rpartition("/")[2]) if own else resolution, build)
    starts, ends = (locus(raw.bins.chromosome, raw.bins[edge]) for edge in ("start", "end"))
    if raw.build == "GRCh38":
        starts, ends = lift_intervals(starts, ends)
    elif raw.build != "GRCh37":
        if chain is None and raw.build is None:
            raise UserError(f"{path} does not say its genome build. Add --build, or --chain for an older build.")
        if chain is None:
            raise UserError(f"{path} is on {raw.build}. Give a chain from that to GRCh37 with --chain.")
        middles = _through_chain(chain, (starts + ends) // 2)
        starts, ends = np.where(middles > 0, middles - (ends - starts) // 2, 0), middles + (ends - starts) // 2
    kept = np.flatnonzero((starts >= STRIDE) & (raw.bins.chromosome.to_numpy() > 0))
    if not len(kept):
        raise UserError(f"{path} has nothing on chromosomes 1 to 22 or X of GRCh37. Check it, and any --chain.")
    kept = kept[np.argsort(starts[kept], kind="stable")]
    starts, ends = starts[kept], np.minimum(ends[kept], np.append(starts[kept][1:] - 1, ends.max()))
    return ContactMap(path.name, starts, ends, None if raw.contacts is None else raw.contacts[kept][:, kept])


def _chosen_resolution(path: Path, offered: list[int], wanted: int | None) -> int:
    if wanted and len(offered) > 1 and wanted not in offered:
        raise UserError(f"{path} has no resolution of {wanted}. Choose from {', '.join(map(str, sorted(offered)))}.")
    chosen = min(offered, key=lambda size: abs(np.log(size / (wanted or USUAL_RESOLUTION))))
    if chosen < FINEST_RESOLUTION:
        raise UserError(f"{path} has bins finer than {FINEST_RESOLUTION:,} bases. Coarsen it, or choose another.")
    return chosen


def _cooler(path: Path, wanted: int | None) -> RawMap:
    """Read as plain HDF5, because hictkpy refuses files that early releases of cooler wrote."""
    import h5py

    with h5py.File(path) as file:
        groups = list(file["resolutions"].values()) if "resolutions" in file else [file]
        sizes = [int(group["bins/end"][0] - group["bins/start"][0]) for group in groups]
        resolution = _chosen_resolution(path, sizes, wanted)
        group = groups[sizes.index(resolution)]
        names = group["chroms/name"][:].astype(str)
        bins = pd.DataFrame({edge: group[f"bins/{edge}"][:] for edge in ("start", "end")})
        bins["chrom"] = names[group["bins/chrom"][:]]
        pixels = [group[f"pixels/{name}"][:] for name in ("bin1_id", "bin2_id", "count")]
        lengths = dict(zip(names, group["chroms/length"][:], strict=True))
        return _from_pixels("cooler", bins, pixels, lengths, group.attrs.get("genome-assembly"), resolution)


def _juicer(path: Path, wanted: int | None) -> RawMap:
    """Read in another process, because importing hictkpy 1.4 starts a thread that keeps a core busy for good."""
    if find_spec("hictkpy") is None:
        raise UserError(
            f"{path} is a .hic file, which needs the package hictkpy. Run `pip install hictkpy`, or convert the map to "
            ".cool."
        )
    from loky import ProcessPoolExecutor

    with ProcessPoolExecutor(1) as pool:
        raw: RawMap = pool.submit(_through_hictkpy, path, wanted).result()
    return raw


def _through_hictkpy(path: Path, wanted: int | None) -> RawMap:
    import hictkpy

    resolution = _chosen_resolution(path, [int(size) for size in hictkpy.MultiResFile(path).resolutions()], wanted)
    file = hictkpy.File(path, resolution)
    pixels = [values.to_numpy() for values in file.fetch(count_type="float").to_arrow().columns]
    assembly = file.attributes().get("assembly")
    return _from_pixels("hic", file.bins().to_df(), pixels, file.chromosomes(), assembly, resolution)


def _from_pixels(
    form: str, bins: pd.DataFrame, pixels: list[Any], lengths: dict[str, int], assembly: object, resolution: int
) -> RawMap:
    row, column, count = pixels
    upper = sparse.triu(sparse.coo_matrix((np.nan_to_num(count.astype(float)), (row, column)), (len(bins),) * 2))
    table = pd.DataFrame({"chromosome": bins.chrom.astype(str).map(chromosome_number), "start": bins.start + 1})
    build = build_of_lengths(lengths)
    build = build if build in LENGTHS else build_named(str(assembly)) or build
    return RawMap(form, build, table.assign(end=bins.end), (upper + upper.T).tocsr(), resolution)


def _through_chain(chain: Path, loci: Any) -> Any:
    """Lifted loci, 0 where the chain has none."""
    from liftover import ChainFile

    try:
        converter = ChainFile(str(chain), one_based=True)
    except (ValueError, RuntimeError, OSError) as error:
        raise UserError(f"{chain} cannot be read as a chain file. Give one in UCSC's format.") from error
    lifted = np.zeros(len(loci), np.int64)
    for row, place in enumerate(loci.tolist()):
        found = converter[NAMES[place // STRIDE - 1]][place % STRIDE] if place >= STRIDE else []
        # A chain may list a patch before the chromosome itself.
        lifted[row] = next((locus(number, at) for name, at, _ in found if (number := chromosome_number(name))), 0)
    return lifted
