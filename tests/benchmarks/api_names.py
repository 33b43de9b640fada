"""Long names as autosummary gives its pages, and seeded ways to get them wrong."""

import random

_MODULES = ["nn.modules.conv", "nn.modules.pooling", "nn.utils", "optim", "ao.nn.quantized", "fx"]
_STARTS = ["Lazy", "Adaptive", "Batch", "Group", "Multi", "Sparse", "Fused", ""]
_KINDS = ["Conv", "ConvTranspose", "MaxPool", "AvgPool", "Norm", "Linear", "Dropout", "Embedding"]
_ENDS = ["1d", "2d", "3d", "Cell", "Loss", ""]
_METHODS = [
    "forward",
    "reset_parameters",
    "extra_repr",
    "state_dict",
    "load_state_dict",
    "register_forward_hook",
    "register_forward_pre_hook",
    "named_parameters",
    "zero_grad",
    "from_float",
]
_SYNONYMS = {"register": "add", "reset": "init", "named": "get", "Pool": "Pooling", "Norm": "Scale"}


def api_pages(count):
    chance, pages = random.Random(0), {}
    while len(pages) < count:
        owner = f"{chance.choice(_MODULES)}." + "".join(
            map(chance.choice, (_STARTS, _KINDS, _ENDS))
        )
        pages |= {f"generated/torch.{owner}.{name}": None for name in chance.sample(_METHODS, 7)}
    return list(pages)[:count]


def slips(pages, count):
    """Names that are no page, each with the page that it was made from."""
    chance, found, live = random.Random(1), {}, set(pages)
    while len(found) < count:
        page = chance.choice(pages)
        if (name := chance.choice([_typo, _renamed])(chance, page)) not in live:
            found.setdefault(name, page)
    return found


def _typo(chance, page):
    at = chance.randrange(len("generated/torch."), len(page) - 1)
    first, second = page[at : at + 2]
    wrong = chance.choice([second, first * 2 + second, second + first, f"x{second}"])
    return page[:at] + wrong + page[at + 2 :]


def _renamed(chance, page):
    """Another folder, a module more or less, or another word."""
    parts = page.split(".")
    at = chance.randrange(1, len(parts) - 2)
    return chance.choice(
        [
            page.replace("generated/", "api/"),
            ".".join(parts[:at] + parts[at + 1 :]),
            ".".join([*parts[:at], "experimental", *parts[at:]]),
            next((page.replace(a, b) for a, b in _SYNONYMS.items() if a in page), page.lower()),
        ]
    )
