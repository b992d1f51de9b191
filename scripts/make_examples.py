"""Write examples/tumour and examples/request.json, for one simulated lower-grade glioma."""

import json
from pathlib import Path

import tfcancer
from tfcancer.genome.chromosomes import LENGTHS, NAMES
from tfcancer.models.fusion import Fusion
from tfcancer.serving.client import request_body

EXAMPLES = Path(__file__).parent.parent / "examples"
NAME = "simulated-glioma"
TERMS = {"missense": "missense_variant", "silent": "synonymous_variant", "nonsense": "stop_gained"}
HEADER = f"""\
##fileformat=VCFv4.2
##source=simulated; this is no real patient
##contig=<ID=1,length={LENGTHS["GRCh37"][1]}>
##INFO=<ID=CSQ,Number=.,Type=String,Description="Consequences. Format: Allele|Consequence">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##tumor_sample={NAME}
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{NAME}\tnormal
"""


def main() -> None:
    tumour, folder = tfcancer.simulate(30).take([31]), EXAMPLES / "tumour"
    folder.mkdir(exist_ok=True)
    records = (
        f"{NAMES[row.chromosome - 1]}\t{row.position}\t.\t{row.ref}\t{row.alt}\t.\tPASS\t"
        f"CSQ={row.alt}|{TERMS[row.consequence]}\tGT\t0/1\t0/0\n"
        for row in tumour.mutations.itertuples()
    )
    (folder / "mutations.vcf").write_text(HEADER + "".join(records))
    segments = tumour.segments.assign(sample=NAME, chromosome=[NAMES[n - 1] for n in tumour.segments.chromosome])
    segments.drop(columns="copies").to_csv(folder / "segments.seg", sep="\t", index=False)
    (folder / "samples.tsv").write_text(f"sample\tsex\tage\n{NAME}\tfemale\t41\n")

    inputs = json.loads(request_body(Fusion.records(tfcancer.read_cohort(folder), {}, ["mutations"])))["inputs"]
    inputs["segment_value"] = [round(value, 3) for value in inputs["segment_value"]]
    lines = ",\n".join(f'  "{name}": {json.dumps(values)}' for name, values in inputs.items())
    (EXAMPLES / "request.json").write_text('{"inputs": {\n' + lines + "\n}}\n")


if __name__ == "__main__":
    main()
