import numpy as np
import pandas as pd
import pytest

import neuroweft as nw


@pytest.mark.parametrize("seed", range(8))
def test_a_signal_taken_for_the_times_is_refused(tmp_path, seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(3000, 3)), columns=list("abc"))
    table.assign(marker=np.arange(3000) // 300 % 2).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(nw.InputError, match="backwards"):
        nw.load(path, time_column="a", time_unit="s", layout="continuous", uneven_times="resample")
