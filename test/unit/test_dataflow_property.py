"""Random networks agree with their model on results, deadlocks and least depths. HCLOPT_SEEDS sets their number."""

import json
import os
import re

import pytest
from networks import Network
from support import hclopt as command

import hclopt

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 16))
AMPLE = 1000


@pytest.mark.filterwarnings("ignore:.*left over")
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_results_and_deadlocks(seed):
    network = Network(seed)
    kernel = hclopt.parse(network.text()).compile(opt_level=2 * (seed % 8 == 0))
    for _ in range(2):
        if wanted := network.run(network.depths):
            assert kernel().tolist() == wanted
            continue
        with pytest.raises(hclopt.Error, match="deadlock") as failure:
            kernel()
        is_curable = network.run([AMPLE] * len(network.depths)) is not None
        assert ("would cure it" in str(failure.value)) == is_curable


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS // 4))
def test_sized_depths_suffice_and_give_full_throughput(seed):
    network = Network(seed)
    is_curable = network.run([AMPLE] * len(network.depths)) is not None
    sized = command(network.text(), "--size-streams", "-O0", status=int(not is_curable)).stdout
    sized_to = dict(re.findall(r'(?:name = "|global @)s(\d)\W+!allo.stream<i32, (\d+)>', sized))
    assert len(sized_to) == len(network.depths) * is_curable
    depths = [int(sized_to[str(stream)]) for stream in range(len(sized_to))]
    if is_curable:
        assert network.run(depths)
        network.depths = [AMPLE] * len(depths)
        cycles, least = (
            json.loads(command(text, "--estimate", "--diagnostics=json").stdout)["cycles"]
            for text in (sized, network.text())
        )
        assert cycles <= 1.01 * least
