"""Which assay each sample had, from the sample table and the options."""

import difflib
import logging
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from tfcancer.cohort.tables import WHOLE_ASSAYS
from tfcancer.errors import UserError
from tfcancer.genome.panels import PANELS
from tfcancer.readers.columns import simplified

log = logging.getLogger(__name__)

# What else each assay is called, in lower case without punctuation. A name that several versions of a panel share,
# such as MSK-IMPACT or OncoPanel, is left out, because their genes differ.
OTHER_NAMES = {
    "exome": "wes wxs wholeexome wholeexomesequencing",
    "genome": "wgs wholegenome wholegenomesequencing",
    "IMPACT341": "mskimpact341 im3",
    "IMPACT410": "mskimpact410 im5",
    "IMPACT468": "mskimpact468 im6",
    "IMPACT505": "mskimpact505 im7",
    "IMPACT-HEME-400": "mskimpactheme400 impactheme mskimpactheme",
    "ACCESS129": "mskaccess129 mskaccess",
    "Bait_UCSF500": "ucsf500",
    "ctDx_lung_panel": "ctdxlung resolutionctdxlung",
    "DFCI-ONCOPANEL-1": "oncopanel1 oncopanelv1",
    "DFCI-ONCOPANEL-2": "oncopanel2 oncopanelv2",
    "DFCI-ONCOPANEL-3": "oncopanel3 oncopanelv3 dfcioncopanel31 oncopanelv31",
    "FoundationOne": "f1",
    "FoundationOne_CDx": "f1cdx foundationcdx",
    "grail_cfdna_508": "grail508",
    "GUARDANT_73": "guardant360 g360",
    "IonAmpliSeq_CCP_409": "ccp409 ampliseqccp ionampliseqccp ionampliseqcomprehensivecancerpanel",
    "MDAnderson_T200": "t200",
    "METABRIC_173": "metabric",
    "Oncomine_OCAv3": "ocav3 oca3 oncominecomprehensivev3 oncominecomprehensiveassayv3",
    "StrataNGS_v3": "stratangs",
    "Tempus_xT_596": "tempusxt xt596",
    "TSO500": "trusightoncology500 illuminatso500 trusight500 tso500ht",
}
ASSAYS = {
    word: assay
    for assay in (*WHOLE_ASSAYS, *PANELS)
    for word in (simplified(assay), *OTHER_NAMES.get(assay, "").split())
}
# What a panel's file adds to the panel's name.
FILE_NAME_PARTS = re.compile(r"^(data_)?gene_panel_|([._-](genes|targets|txt|tsv|csv|bed|list|gz))+$", re.IGNORECASE)


def assay_named(name: str) -> str:
    """The built-in assay that people call by this name.

    Raises:
        UserError: there is none.
    """
    if (word := simplified(name)) in ASSAYS:
        return ASSAYS[word]
    near = [known for known in ASSAYS if word and word in known] or difflib.get_close_matches(word, ASSAYS)
    hint = f" Did you mean {' or '.join(dict.fromkeys(ASSAYS[known] for known in near))}?" if near else ""
    raise UserError(
        f"There is no assay {name!r}.{hint} --assay takes {', '.join((*WHOLE_ASSAYS, *PANELS))}. For another panel, "
        "give its genes with --panel."
    )


def settle_assays(
    stated: pd.Series, panels: Mapping[str, tuple[str, ...]], option: str | None, given: Sequence[str] = ()
) -> pd.Series:
    """Each sample's assay. A name in the table is matched to the user's panels first, and then to the built-in assays.

    The option, or a lone --panel, holds for every sample unless the table tells assays apart. It then fills in the
    unknown ones, but one panel is never given to assays of several names.

    Args:
        stated: what the sample table says of each sample, or an empty text.
        panels: the user's own panels by name, from --panel or a study's folder.
        option: the assay that --assay names.
        given: the names in `panels` that came from --panel.

    Returns:
        For each sample, a built-in assay, a name in `panels`, or an empty text.

    Raises:
        UserError: it is not clear which samples a panel belongs to.
    """
    own = {_panel_word(name): name for name in panels} | {simplified(name): name for name in panels}
    names = stated.unique().tolist()
    known = {name: name and (own.get(_panel_word(name)) or ASSAYS.get(simplified(name), "")) for name in names}
    unknown = sorted(name for name, assay in known.items() if name and not assay)
    unmatched = [name for name in (*given, option) if name and name not in known.values()]
    if unmatched and option not in WHOLE_ASSAYS and (len(given) > 1 or len(unknown) > 1):
        raise UserError(
            f"It is not clear which samples had {' and '.join(unmatched)}: the sample table's assays are "
            f"{', '.join(filter(None, names)) or 'not given'}. Give each sample's panel in a column `assay`, and name "
            "each --panel file after its assay."
        )
    lone = option or (given[0] if len(given) == 1 else "")
    if lone and len(names) == 1:
        return pd.Series(lone, stated.index)
    if unmatched or option in WHOLE_ASSAYS or not unknown:
        return stated.map({name: assay or lone for name, assay in known.items()})
    log.info("The genes of %s are not known, so they are not relied on. Give them with --panel.", ", ".join(unknown))
    return stated.map(known)


def _panel_word(name: str) -> str:
    return simplified(FILE_NAME_PARTS.sub("", name)) or name
