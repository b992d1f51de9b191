"""Calls on unseen panels, contaminated or mixed-up input and swapped labels, and how faithful explanations are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from accuracy import row
from cohorts import arguments, held_out, print_table

import tfcancer
from tfcancer.cohort import Cohort
from tfcancer.cohort.simulation import ARMS
from tfcancer.cohort.taxonomy import group_of
from tfcancer.genome.chromosomes import STRIDE, locus
from tfcancer.genome.genes import exons, find_genes, gene_at, genes
from tfcancer.genome.panels import panel_genes
from tfcancer.genome.spectra import COMPLEMENT, SUBSTITUTIONS
from tfcancer.prediction.calls import Reason
from tfcancer.report.evidence import events_of
from tfcancer.report.removal import tumours_without
from tfcancer.serving.answers import Model, ask

RANDOM = np.random.default_rng(0)
# Weights of SUBSTITUTIONS, and the silent share, in simulated false calls.
PASSENGERS = ((14, 8, 48, 7, 17, 6), 0.25)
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


def swaps(name: str, cohort: Cohort, model: Model) -> dict[str, object]:
    """Five rounds, each giving 5% of the typed tumours the label of a tumour of another group."""
    cohort = typed(cohort, model)
    truth, caught, alarms = cohort.samples.cancer_type.to_numpy(), [], []
    groups = cohort.samples.cancer_type.map(group_of).to_numpy()
    for _ in range(5):
        swapped = RANDOM.random(len(truth)) < 0.05
        stated = truth.copy()
        stated[swapped] = [RANDOM.choice(truth[groups != own]) for own in groups[swapped]]
        relabelled = replace(cohort, samples=cohort.samples.assign(filed=stated))
        flagged = tfcancer.predict(relabelled, model, label="filed").mismatch == "yes"
        caught += [*flagged[swapped]]
        alarms += [*flagged[~swapped]]
    return {"input": name, "swaps": str(len(caught)), "flagged": np.mean(caught), "others flagged": np.mean(alarms)}


def typed(cohort: Cohort, model: Model) -> Cohort:
    return cohort.take(np.flatnonzero(cohort.samples.cancer_type.isin(model.description.class_names)))


def with_other_segments(cohort: Cohort) -> Cohort:
    """Each tumour with the segments of a tumour of another group."""
    groups, names = cohort.samples.cancer_type.map(group_of).to_numpy(), cohort.samples["sample"]
    donors = [RANDOM.choice(names[groups != own]) for own in groups]
    segments = cohort.segments.astype({"sample": str}).rename(columns={"sample": "donor"})
    return Cohort.of(cohort.samples, cohort.mutations, pd.DataFrame({"sample": names, "donor": donors}).merge(segments))


def flat_genomes(each: int = 200) -> Cohort:
    """Simulated normal samples: a flat profile with a little noise, and from none to five passengers."""
    parts = []
    for calls in range(6):
        samples = pd.DataFrame({"sample": [f"{calls}-{number}" for number in range(each)], "sequenced": True})
        samples = samples.assign(sex=RANDOM.choice(["female", "male"], each), assay=RANDOM.choice(["exome", ""], each))
        parts.append(contaminated(Cohort.of(samples), calls, *PASSENGERS) if calls else Cohort.of(samples))
    samples = pd.concat([part.samples for part in parts])
    segments = samples[["sample"]].merge(ARMS, "cross")
    segments["log2"] = RANDOM.normal(0, 0.015, len(segments))
    return Cohort.of(samples, pd.concat([part.mutations for part in parts[1:]]), segments)


def guards(tcga: Cohort, model: Model) -> Iterator[dict[str, object]]:
    for name, cohort in (
        ("TCGA as it is", tcga),
        ("with the segments of another group's tumour", with_other_segments(tcga)),
        ("simulated normal samples", flat_genomes()),
    ):
        table = tfcancer.predict(cohort, model)
        warnings = {"mix-up": Reason.MIX_UP.value, "could be normal": Reason.LOOKS_NORMAL.value}
        found = {words: table.reason.str.contains(reason, regex=False).mean() for words, reason in warnings.items()}
        stopped = table.reason.isin(warnings.values()).mean()
        yield {
            "input": name,
            "confident": (table.call == "confident").mean(),
            **found,
            "held back by these alone": stopped,
        }


def faithfulness(cohort: Cohort, model: Model) -> str:
    """The fall in the predicted type's probability without its three strongest events, and without three at random."""
    cohort = cohort.take(RANDOM.permutation(len(cohort))[:300])
    falls, events = [], events_of(cohort, model.description)
    for tumour, findings in enumerate(tfcancer.explain(cohort, model)):
        names = [one.name for one in findings.types[0].evidence_for[:3]]
        drawn = RANDOM.permutation(list(events[tumour]))[: len(names)]
        top, at_random = ([event for name in chosen for event in events[tumour][name]] for chosen in (names, drawn))
        both = tumours_without(cohort, [(tumour, top), (tumour, at_random)])
        left = np.concatenate([ask(model, some)["probabilities"] for some in both])
        falls.append(findings.probability - left[:, model.description.class_names.index(findings.prediction)])
    top_fall, random_fall = np.mean(falls, 0)
    return (
        f"Mean fall in probability: {top_fall:.3f} without the top evidence, {random_fall:.3f} without random events."
    )


if __name__ == "__main__":
    options = arguments(__doc__)
    loaded, tcga = tfcancer.load_model(options.model), held_out(options.data / "tcga", options.folds).without("spectra")
    found = [row(name, tfcancer.predict(one, loaded), one.samples.cancer_type) for name, one in shifted(tcga)]
    print_table([{name: one[name] for name in ("input", "accuracy", "confident type", "right")} for one in found])
    print_table(list(guards(tcga, loaded)))
    impact = held_out(options.data / "msk_impact", options.folds)
    checked = {
        "TCGA, mutations and segments": tcga,
        "TCGA, mutations": tcga.without("segments"),
        "MSK-IMPACT, with segments": impact,
    }
    print_table([swaps(name, cohort, loaded) for name, cohort in checked.items()])
    print(faithfulness(tcga, loaded))
