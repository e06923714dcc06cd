"""Stands in for the planner, and takes legal decisions whether they pay or not."""

import contextlib
import itertools
import random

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
        "compress": lambda: (lanes,),
        "diagonals": lambda: (lanes,),
        "distribute_strips": lambda: (small(),),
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
        "scan": lambda: (draw.choice([3, lanes]),),
        "search": lambda: (lanes, draw.random() < 0.6),
        "skew": lambda: (small(), tuple(small() for _ in range(draw.randint(1, 2)))),
        "split_serial": lambda: (draw.choice([4, 8, 16]),),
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
        "unroll_period": lambda: (draw.choice([2, 3, 5]),),
        "vectorize": lambda: (
            draw.choice([(lanes,), (16, 4), (3,)]),
            draw.choice([0, lanes]),
            draw.choice([0, 1, 8]),
            draw.choice([0, 3, 4, 16]),
            draw.random() < 0.5,
            draw.random() < 0.4,
        ),
    }.get(name, tuple)()


class RandomPlanner:
    def __init__(self, seed, applied, favourites=()):
        """`applied` counts the decisions of this planner and of those before it."""
        self.draw, self.applied, self.log = random.Random(seed), applied, []
        self.favourites = favourites

    def __call__(self, machine, threads, journal):
        self.journal = journal
        return self

    def improve(self, context, body):
        for _ in range(self.draw.randint(1, 4)):
            if len(tree.stores(body)) <= MOST_STORES:
                body = self.after_one_decision(context, body)
        self.log.append("|")
        return body

    def after_one_decision(self, context, body):
        """What has seldom been legal tends to be tried first, and on every loop, since few suit it."""
        names = sorted(script.DECISIONS, key=lambda name: self.draw.expovariate(1 / (1 + self.applied[name])))
        if self.draw.random() < 0.7:
            names.sort(key=lambda name: name not in self.favourites)
        loops = list({loop.name: loop for loop in reversed(tree.loops(body))}.values())
        for name, loop in itertools.product(names, self.draw.sample(loops, len(loops))):
            decision = script.DECISIONS[name](loop.name, *arguments(name, loop, self.draw))
            with contextlib.suppress(Illegal):
                body = script.apply(decision, context, body)
                self.applied[name] += 1
                self.log.append(script.spelt(decision))
                self.journal.did(loop, decision.remark)
                break
        return body
