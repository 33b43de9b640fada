"""A site of 50,000 API objects with 10,000 object moves, by the time spent inside the extension."""

from functools import partial

from benchmarks.harness import race, verdict
from benchmarks.projects import OURS, Project, sampled

PAGES, CLASSES, METHODS = 500, 20, 4
NONE, PLAIN, WITH_MEMBERS = "no moves", "10,000 methods", "10,000 classes, with members"


def run(options):
    classes = [f"pkg.m{page}.Class{number}" for page in range(PAGES) for number in range(CLASSES)]
    moves = {
        NONE: {},
        PLAIN: {f"py:{name}.old": f"py:{name}.run0" for name in classes},
        WITH_MEMBERS: {f"py:{name}Old": f"py:{name}" for name in classes},
    }
    contestants = {}
    for number, (name, pairs) in enumerate(moves.items()):
        project = api_project(options.work / str(number), pairs)
        contestants[name] = partial(sampled, project.out, "-W", project.source)
    timings = race("50,000 objects, inside the extension", contestants, options.rounds)
    print(f"  A whole build takes {float(timings[NONE].samples[0].output):.0f} s.")
    for name in (PLAIN, WITH_MEMBERS):
        added = timings[name].seconds - timings[NONE].seconds
        yield verdict(f"{name} add under 1 s", f"{added:.2f} s", added < 1)
    whole = timings[PLAIN].seconds
    yield verdict("under 1 s with all else that the extension does", f"{whole:.2f} s", whole < 1)


def api_project(root, moves):
    project = Project(root, OURS, moves, pages=0)
    methods = "".join(f"   .. method:: run{number}()\n\n" for number in range(METHODS))
    classes = "".join(f".. class:: Class{number}\n\n{methods}" for number in range(CLASSES))
    for page in range(PAGES):
        text = f":orphan:\n\nModule\n======\n\n.. currentmodule:: pkg.m{page}\n\n{classes}"
        (project.source / f"new/m{page}.rst").write_text(text)
    return project
