"""Where a metastasis was sampled, from a pathologist's words."""

import re
from functools import lru_cache

# The first row that matches wins, so a tissue comes before the regions that it may lie in: a "pelvic lymph node" is a
# lymph node, and "pelvic bone" is bone. Each pattern must match from the start of a word.
SITE_WORDS = (
    ("lymph node", r"lymph(?!om|ocyt|ovasc)|lns?\b|nodes?\b|nodal|adenopathy|virchow"),
    ("urinary tract", r"renal pelvis|bladder neck"),
    ("", r"gall ?bladder|bile duct|biliary|(pancrea\w+ (head|neck))|(head|neck) of( the)? pancreas"),
    ("pleura", r"pleura|thoracentesis"),
    (
        "peritoneum",
        r"(intra ?)?periton|oment|ascit|mesenter|mesocol|paracentesis|paracolic|cul de sac|douglas|serosa|falciform"
        r"|perigastric|carcinomatosis|sigmoid epiploica",
    ),
    ("skin", r"skin|cutaneous|cutis|derm(al|is)|scalp|forehead|in ?transit"),
    (
        "soft tissue",
        r"soft tissue|subcut|(intra)?musc(le|ular)|(chest|thoracic|abdominal) wall|retroperiton"
        r"|para ?(spinal|vertebral)|psoas|intercostal",
    ),
    ("liver", r"liver|(intra)?hepat(?!ic flexure)"),
    ("adrenal gland", r"adrenal|suprarenal"),
    (
        "brain",
        r"brain|cns\b|central nervous|cerebr|cerebell|(frontal|parietal|temporal|occipital) lobe|intracranial"
        r"|dural?\b|(lepto)?mening|spinal cord|csf\b|thalam|pons\b|posterior fossa",
    ),
    (
        "bone",
        r"bon(e|y)|osseous|skelet|spin(e|al)|vertebr|epidural|ribs?\b|stern(um|al)|manubri|skull|calvari|femur"
        r"|femoral (head|neck)|humer|tibia|fibula|ilium|iliac(?! fossa)|sacr(um|al)|ischi|acetabul|scapula|clavicle"
        r"|hip\b|[tl]\d\d?\b",
    ),
    ("lung", r"lung|(intra)?pulmon|(endo|trans)?bronch|(upper|middle|lower) lobe|[rl][uml]l\b|lingula"),
    ("ovary", r"ovar|adnex|krukenberg"),
    ("mediastinum", r"mediastin|pericard|heart|(para ?)?trachea|(infra|peri)?hil(ar|um)|subcarin|thym(us|ic)"),
    (
        "bowel",
        r"bowel|intestin|colon|colorect|rect(um|al|osigmoid)|sigmoid|ca?ec(um|al)|ile(um|al)|jejun|duoden|appendi"
        r"|stomach|gastric|o?esophag|anus|anal\b|(hepatic|splenic) flexure",
    ),
    ("urinary tract", r"bladder|urinary|ureter|urethra|kidney|renal|upper tract"),
    ("pelvis", r"pelvi|(fe)?male genital|uter(us|ine)|cervix|vagin|vulva|fallopian|endometri|prostat|presacral"),
    (
        "head and neck",
        r"head|neck|parotid|salivary|submandib|thyroid|laryn|(naso|oro|hypo)?pharyn|tongue|tonsil|oral|sinonasal|sinus"
        r"|nasal|orbit|eye|canth",
    ),
    # Regions that name no tissue, with the tissue that a metastasis there most often lies in.
    ("lymph node", r"axill|supraclav|inguinal|groin|para ?aortic"),
    ("peritoneum", r"(intra ?)?abdom|diaphragm|[rl][ul]q\b|spleen|splenic"),
    ("soft tissue", r"extremit|thigh|arm\b|forearm|leg\b|foot|back\b|buttock|glute|flank|shoulder|(peri)?umbilic|mons"),
)


@lru_cache(maxsize=1024)
def biopsy_site(text: str) -> str:
    """The site of a metastasis that a text names.

    Args:
        text: such as "Liver", "omental cake" or "Lymph node, left axilla".

    Returns:
        One of BIOPSY_SITES, or an empty text where the site is unknown or none of them.
    """
    words = " ".join(re.findall(r"[a-z\d]+", text.lower()))
    return next((site for site, pattern in SITE_WORDS if re.search(rf"\b({pattern})", words)), "")
