"""The settings and the warning subtypes. The manual's reference is generated from these texts."""

from __future__ import annotations

from typing import Any, NamedTuple


class Setting(NamedTuple):
    default: Any
    meaning: str


class Subtype(NamedTuple):
    when: str
    cure: str


SETTINGS = {
    "moves": Setting(
        {},
        "A dict of old names to new ones, the path of a moves file, or a list of these. "
        "See :doc:`moves`.",
    ),
    "baseline": Setting(
        "",
        'What must survive: ``"git:REV"``, a published build, a folder of versions, or a list of '
        "these. It gives warnings and never changes the output. See :doc:`baseline`.",
    ),
    "baseline_files": Setting(
        [],
        'Globs of files that are not pages, such as ``"_downloads/*"``, which must survive too. '
        "The baseline must then be a folder or a site record.",
    ),
    "not_found": Setting(
        False,
        "Write a ``404.html`` in the site's theme, which sends visitors on or offers near pages. "
        "See :doc:`not-found`.",
    ),
    "server_files": Setting(
        [],
        'Server rules to write: any of ``"nginx"``, ``"apache"``, and ``"netlify"`` or '
        '``"cloudflare"``. See :doc:`deploying`.',
    ),
    "canonical_baseurl": Setting(
        "",
        "The base URL of the version that search engines should index. If it is empty, the theme's "
        "``canonical_url`` option is used, else ``html_baseurl``. See :doc:`canonical-links`.",
    ),
    "canonical_inventory": Setting(
        None,
        "The path or URL of that version's ``objects.inv`` or site record. ``None`` fetches its "
        "``objects.inv`` when the setting above is given and differs from ``html_baseurl``. "
        "``False`` trusts the moves alone.",
    ),
    "legacy_baseurls": Setting(
        [],
        "Older base URLs of this site. ``html_baseurl`` and the canonical base are its current "
        "ones. See :doc:`references`.",
    ),
    "legacy_layouts": Setting(
        [],
        '``"html"`` or ``"dirhtml"``, if the site was once published with that builder. Each page, '
        "and each old page, gets a redirect at that form of its URL. See :ref:`legacy-layouts`.",
    ),
    "presets": Setting(
        ["pytorch"],
        'Bundled moves. ``"pytorch@2.1"`` is the site as it was at that release, and ``[]`` turns '
        "them off. See :doc:`pytorch`.",
    ),
    "follow_inventories": Setting(
        False,
        "Hold absolute links into an intersphinx project to that project's inventory. "
        "See :doc:`other-sites`.",
    ),
    "warn_legacy": Setting(False, "Warn at each legacy reference, as well as mapping it."),
    "redirect_template": Setting(
        "", "A Jinja template for :doc:`redirect pages <redirect-pages>`."
    ),
}

SUBTYPES = {
    "invalid": Subtype(
        "A line, name, setting, template or record cannot be used, an old file can have no copy, "
        "or a file cannot be written under its name or would replace somebody's.",
        "The message gives the cause.",
    ),
    "conflict": Subtype("One old name has two targets. The first by name is used.", "Keep one."),
    "cycle": Subtype(
        "Moves form a loop, or wildcards feed each other without end. The message lists them.",
        "Delete or change one.",
    ),
    "missing_target": Subtype(
        "A move ends at a page, label, object or file that does not exist, or a target in "
        "sphinx-reredirects' ``redirects`` was written from the root.",
        "Take the nearest name that it suggests, or write ``-``.",
    ),
    "missing_anchor": Subtype(
        "The target page has no such id in its finished HTML, or none that a wildcard matches.",
        "Take the nearest id that it suggests.",
    ),
    "shadowed": Subtype(
        "An exact move starts at something live, or at a file of a site in a subfolder, which is "
        "kept. Not raised where the :doc:`canonical inventory <canonical-links>` shows that the "
        "move happened in that version.",
        "Delete what is live, or the move.",
    ),
    "legacy": Subtype(
        "A reference uses an old name, and ``compiler_links_warn_legacy`` is on.", "Run :doc:`fix`."
    ),
    "lost": Subtype(
        "A page or anchor of the baseline no longer resolves, or a file that "
        "``compiler_links_baseline_files`` names is missing.",
        "Add the suggested move, or run the command that the last warning gives.",
    ),
    "lost_reference": Subtype(
        "A label or object in the baseline's inventory no longer resolves, so other projects' "
        "builds would break. Suppressing ``lost`` suppresses this too.",
        "Add the suggested move. A ``-`` for it, its owner, its anchor or its page covers it.",
    ),
    "dead_link": Subtype(
        "With ``compiler_links_follow_inventories``, the other project has no such page.",
        "Take the near page that it may suggest. See :doc:`other-sites`.",
    ),
    "unavailable": Subtype(
        "An inventory or baseline cannot be had, or is damaged. The build goes on without it.",
        "Check the address. For ``git:REV``, fetch what the message names.",
    ),
    "server_limit": Subtype(
        "A host cannot take a move, or that many. The redirect page still works, unless the "
        "message says that visitors would loop.",
        "See :doc:`deploying`.",
    ),
}
