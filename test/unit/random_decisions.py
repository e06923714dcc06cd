"""Stands in for the planner, and takes legal decisions whether they pay or not."""

import contextlib
import random
from collections import Counter

from hclopt.kernels import tree
from hclopt.kernels.transforms import script
from hclopt.kernels.transforms.decision import Illegal

MOST_STORES = 200


def arguments(name, loop, draw):
    band = [each.name for each in tree.band(loop)]
    small, lanes = lambda: draw.choice([1, 2, 3, 4, 5, 8]), draw.choice([2, 4, 8, 16])
    depth = draw.randint(1, len(band))
    return {
        "block": lambda: (small(), draw.choice([3, 16, 40])),
        "diagonals": lambda: (lanes,),
        "fuse": lambda: (2, draw.choice([0, 1, 3])),
        "interchange": lambda: (tuple(draw.sample(band[: max(depth, 2)], min(len(band), max(depth, 2)))),),
        "jam": lambda: (small(),),
        "pack": lambda: (
            draw.choice(band),
            small(),
            draw.randint(1, 3),
            lanes,
            small(),
            draw.choice([1, 5, 64]),
            small() % 3 + 1,
        ),
        "reduce": lambda: (lanes, draw.random() < 0.6),
        "skew": lambda: (small(), tuple(small() for _ in range(draw.randint(1, 2)))),
        "split_triangle": lambda: (small(),),
        "squares": lambda: (lanes, small()),
        "sweep": lambda: (draw.randint(1, 3), small()),
        "threads": lambda: (draw.randint(2, 5),),
        "tile": lambda: (
            tuple(small() for _ in range(depth)),
            draw.randrange(depth),
            draw.choice([1, 4]),
            draw.choice([1, 3]),
        ),
        "vectorize": lambda: (draw.choice([(lanes,), (16, 4), (3,)]), draw.choice([0, lanes]), draw.choice([0, 1, 8])),
    }.get(name, tuple)()


class RandomPlanner:
    def __init__(self, seed):
        self.draw, self.applied, self.log = random.Random(seed), Counter(), []

    def __call__(self, machine, threads, journal):
        self.journal = journal
        return self

    def improve(self, context, body):
        left = self.draw.randint(1, 4)
        for _ in range(30):
            if not left or not tree.loops(body) or len(tree.stores(body)) > MOST_STORES:
                break
            # What has seldom been legal is tried most often.
            (name,) = self.draw.choices([*script.DECISIONS], [1 / (2 + self.applied[n]) for n in script.DECISIONS])
            named = self.draw.choice(tree.loops(body)).name
            loop = next(each for each in tree.loops(body) if each.name == named)
            decision = script.DECISIONS[name](loop.name, *arguments(name, loop, self.draw))
            with contextlib.suppress(Illegal):
                body = script.apply(decision, context, body)
                left -= 1
                self.applied[name] += 1
                self.log.append(script.spelt(decision))
                self.journal.did(loop, decision.remark)
        self.log.append("|")
        return body
