import numpy as np
import pytest
from liftover import ChainFile
from scipy import sparse

from tfcancer.genome.chromosomes import LENGTHS, NAMES, STRIDE, locus, nearest_interval
from tfcancer.genome.contacts import ContactMap, balanced, neighbour_operator
from tfcancer.genome.genes import exons, find_genes, gene_at, genes, in_territory
from tfcancer.genome.liftover import lift_intervals, lift_loci
from tfcancer.models.deepcna import HiCChannels
from tfcancer.readers.builds import build_of_lengths
from tfcancer.readers.detect import read_file
from tfcancer.readers.lifting import to_grch37
from tfcancer.readers.values import chromosome_number


def test_there_are_as_many_genes_as_in_the_paper_in_genome_order():
    assert len(genes()) == 29_915
    assert (np.diff(locus(genes().chromosome, genes().start)) >= 0).all()


def test_genes_are_found_by_position_and_by_former_symbols():
    assert genes().symbol[gene_at(locus([7, 17], [140_453_136, 7_577_120]))].tolist() == ["BRAF", "TP53"]
    assert genes().symbol[find_genes(["MLL2", "kras", "ENSG00000141510"])].tolist() == ["KMT2D", "KRAS", "TP53"]
    assert find_genes(["nonesuch"]) == [-1]
    assert in_territory(locus(5, [1_295_228, 1_295_250, 1_300_000])).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("chromosome", "new", "old"),
    [
        (7, 140_753_336, 140_453_136),
        (2, 208_248_388, 209_113_112),
        (5, 1_295_113, 1_295_228),
        (12, 25_245_350, 25_398_284),
    ],
)
def test_hotspots_lift_exactly(chromosome, new, old):
    assert lift_loci(locus([chromosome], [new]))[0] == locus(chromosome, old)


def test_segment_ends_keep_their_order_and_chromosome():
    loci = np.sort(locus(np.repeat(np.arange(1, 25), 400), np.tile(np.linspace(1, 46e6, 400), 24)))
    starts, ends = lift_intervals(loci, loci + 100_000)
    kept = starts > 0
    assert kept.mean() > 0.8
    assert (np.diff(starts[kept]) >= 0).all()
    assert (ends >= starts).all()
    assert (starts // STRIDE == loci // STRIDE)[kept].all()


def test_rows_in_a_centromere_that_grch37_lacks_are_dropped_and_counted(write):
    calls = "chrom | pos | ref | alt | build\n1 | 123500000 | A | T | hg38\n7 | 140753336 | A | T | hg38\n"
    segments = "chrom | start | end | log2 | build\n1 | 123000000 | 123100000 | 2 | hg38\n7 | 1 | 90000000 | 0 | hg38\n"
    for text in (calls, segments):
        to_grch37(reading := read_file(write("p.tsv", text)))
        assert (reading.table.chromosome.tolist(), reading.dropped) == ([7], {"no known place on GRCh37": 1})


def test_a_whole_genome_keeps_its_calls_and_gains_no_invented_ones(shared):
    random = np.random.default_rng(0)
    chromosomes = random.choice(np.arange(1, 24), 20_000, p=LENGTHS["GRCh38"][1:24] / LENGTHS["GRCh38"][1:24].sum())
    new = locus(chromosomes, random.integers(1, LENGTHS["GRCh38"][chromosomes]))
    chain = ChainFile(str(shared / "reference/GRCh38_to_GRCh37.chain.gz"), one_based=True)
    found = (chain[NAMES[place // STRIDE - 1]][place % STRIDE] for place in new.tolist())
    old = np.array(
        [next((locus(n, at) for name, at, _ in hits if (n := chromosome_number(name))), 0) for hits in found]
    )
    lifted = lift_loci(new)[0]
    assert np.mean(lifted[old > 0] > 0) > 0.98
    assert np.mean(abs(lifted - old)[lifted > 0] <= 5_000) > 0.998
    assert np.mean(lifted[old == 0] > 0) < 0.01


def test_the_map_agrees_with_ensembls_chain_on_coding_positions(shared):
    chain = ChainFile(str(shared / "reference/GRCh37_to_GRCh38.chain.gz"), one_based=True)
    pairs = [
        (old, locus(chromosome_number(found[0][0]), found[0][1]))
        for old in ((exons().start + exons().end) // 2)[::10].tolist()
        if (found := chain[NAMES[old // STRIDE - 1]][old % STRIDE])
    ]
    old, new = np.transpose(pairs)
    assert np.mean(lift_loci(new)[0] == old) > 0.99


def test_the_nearest_interval_is_on_the_same_chromosome():
    starts, ends = locus([1, 1, 3], [100, 500, 10]), locus([1, 1, 3], [200, 600, 20])
    assert nearest_interval(starts, ends, locus([1, 1, 2, 3], [300, 400, 5, 9000])).tolist() == [0, 1, -1, 2]


def channel(source, loci, values):
    return HiCChannels(neighbour_operator([source], loci))(np.float32([values])).numpy()[0, :, 1]


def test_a_domain_averages_its_genes_and_leaves_others_alone():
    domain = ContactMap("d", locus([1], [1]), locus([1], [100]))
    assert channel(domain, locus(1, [10, 50, 500]), [2, 4, 7]) == pytest.approx([3, 3, 7])


def test_contacts_weigh_neighbours_without_the_diagonal():
    contacts = sparse.csr_matrix(
        [[99, 3, 1, 2, 0], [3, 99, 2, 1, 0], [1, 2, 99, 3, 0], [2, 1, 3, 99, 0], [0] * 5], dtype=float
    )
    bins = ContactMap("m", locus(1, [1, 11, 21, 31, 41]), locus(1, [10, 20, 30, 40, 50]), contacts)
    found = channel(bins, locus(1, [5, 15, 25, 35, 45]), [9, 6, 0, 3, 8])
    assert found[[0, 4]] == pytest.approx([(3 * 6 + 1 * 0 + 2 * 3) / 6, 8], rel=1e-4)


def test_balancing_removes_each_bins_bias():
    bias = np.array([1, 2, 5, 0.5])
    even = balanced(sparse.csr_matrix(np.outer(bias, bias))).toarray()
    assert even == pytest.approx((1 - np.eye(4)) / 3, abs=1e-4)


def test_ensembls_shorter_y_is_still_grch37():
    assert build_of_lengths({"1": 249_250_621, "Y": 59_034_049}) == "GRCh37"
    assert build_of_lengths({"1": 195_471_971, "Y": 91_744_698}) == "another genome"
