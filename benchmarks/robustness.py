"""Confident calls on unseen panels and contaminated input, swapped labels, and how faithful the explanations are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from accuracy import row
from cohorts import arguments, held_out, print_table

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.genome.chromosomes import STRIDE, locus
from tfcancer.genome.genes import exons, find_genes, gene_at, genes
from tfcancer.genome.panels import panel_genes
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS
from tfcancer.report.evidence import events_of
from tfcancer.report.removal import probabilities_without
from tfcancer.serving.answers import Model

RANDOM = np.random.default_rng(0)
# Weights of SUBSTITUTIONS, and the silent share, in simulated false calls.
GERMLINE, ARTEFACTS = ((7, 9, 38, 5, 35, 6), 0.5), ((0, 0, 1, 0, 0, 0), 0.3)


def cut_to_panel(cohort: Cohort, size: int, named: bool, cancer_genes: bool) -> Cohort:
    """A panel drawn from the 2 * size IMPACT genes that are hit most, or from the 3 * size of all genes that are."""
    gene = gene_at(locus(cohort.mutations.chromosome, cohort.mutations.position))
    eligible = np.isin(gene, find_genes(panel_genes("IMPACT410"))) if cancer_genes else True
    common = pd.Series(gene[(gene >= 0) & eligible]).value_counts().index[: (2 if cancer_genes else 3) * size]
    chosen = np.random.default_rng(size).choice(common, size, replace=False)
    samples = cohort.samples.assign(assay="own" if named else "")
    return Cohort.of(samples, cohort.mutations[np.isin(gene, chosen)], panels={"own": tuple(genes().symbol[chosen])})


def contaminated(cohort: Cohort, each: int, mix: tuple[int, ...], silent: float) -> Cohort:
    count, table = each * len(cohort), exons()
    lengths = table.end - table.start + 1
    chosen = table.iloc[RANDOM.choice(len(table), count, p=lengths / lengths.sum())]
    loci = RANDOM.integers(chosen.start, chosen.end + 1)
    both_strands = [*SUBSTITUTIONS, *(change.translate(COMPLEMENT) for change in SUBSTITUTIONS)]
    changes = pd.Series(RANDOM.choice(both_strands, count, p=np.tile(mix, 2) / (2 * sum(mix))))
    extra = {
        "sample": np.repeat(cohort.samples["sample"].to_numpy(), each),
        "ref": changes.str[0],
        "alt": changes.str[2],
    }
    extra |= {"chromosome": loci // STRIDE, "position": loci % STRIDE}
    extra["consequence"] = np.where(RANDOM.random(count) < silent, "silent", "missense")
    return Cohort.of(cohort.samples, pd.concat([cohort.mutations, pd.DataFrame(extra)]), cohort.segments)


def shifted(cohort: Cohort) -> Iterator[tuple[str, Cohort]]:
    for cancer_genes, size, named in product((True, False), (50, 150), (True, False)):
        name = f"{size} {'cancer' if cancer_genes else 'often mutated'} genes, {'named' if named else 'unnamed'}"
        yield name, cut_to_panel(cohort, size, named, cancer_genes)
    for name, source, amounts in (
        ("germline variants", GERMLINE, (50, 300, 3000)),
        ("C>T artefacts", ARTEFACTS, (50, 300)),
    ):
        for each in amounts:
            dirty = contaminated(cohort, each, *source)
            yield f"{each} simulated {name}, with copy number", dirty
            yield f"{each} simulated {name}, mutations only", dirty.without("segments")


def swaps(cohort: Cohort, model: Model) -> str:
    """Ten rounds, each giving 5% of the tumours the label of a tumour of another type."""
    truth, caught, alarms = cohort.samples.cancer_type.to_numpy(), [], []
    for _ in range(10):
        swapped = RANDOM.random(len(truth)) < 0.05
        stated = truth.copy()
        stated[swapped] = [RANDOM.choice(truth[truth != own]) for own in truth[swapped]]
        relabelled = replace(cohort, samples=cohort.samples.assign(filed=stated))
        flagged = tfcancer.predict(relabelled, model, label="filed").mismatch == "yes"
        caught += [*flagged[swapped]]
        alarms += [*flagged[~swapped]]
    return f"Swaps flagged: {np.mean(caught):.3f} of {len(caught)}. Others flagged: {np.mean(alarms):.3f}."


def faithfulness(cohort: Cohort, model: Model) -> str:
    """The fall in the predicted type's probability without its three strongest events, and without three at random."""
    cohort = cohort.take(RANDOM.permutation(len(cohort))[:300])
    falls, events = [], events_of(cohort, model.description)
    for tumour, findings in enumerate(tfcancer.explain(cohort, model)):
        names = [one.name for one in findings.types[0].evidence_for[:3]]
        drawn = RANDOM.permutation(list(events[tumour]))[: len(names)]
        top, at_random = ([event for name in chosen for event in events[tumour][name]] for chosen in (names, drawn))
        left = probabilities_without(cohort, [(tumour, top), (tumour, at_random)], model)
        falls.append(findings.probability - left[:, model.description.class_names.index(findings.prediction)])
    top_fall, random_fall = np.mean(falls, 0)
    return (
        f"Mean fall in probability: {top_fall:.3f} without the top evidence, {random_fall:.3f} without random events."
    )


if __name__ == "__main__":
    options = arguments(__doc__)
    loaded, tcga = tfcancer.load_model(options.model), held_out(options.data / "tcga", options.folds).without("spectra")
    found = [row(name, tfcancer.predict(one, loaded), one.samples.cancer_type) for name, one in shifted(tcga)]
    print_table([{name: one[name] for name in ("input", "accuracy", "confident", "of those, right")} for one in found])
    print(swaps(tcga, loaded))
    print(faithfulness(tcga, loaded))
