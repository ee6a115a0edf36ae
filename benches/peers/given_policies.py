"""`evaluate` on a rare failure, and on Stable-Baselines3's models beside its own figures."""

import importlib
from typing import Any

import gymnasium
import numpy as np
from scipy import stats

import harness
import kwiklearn

EPISODES = 40


def rare_failure() -> None:
    """The widths over Clopper and Pearson's, which should be at most 2."""
    table: Any = {"state": [0, 0], "action": [0, 0], "next_state": [0, 0], "terminal": [True, True]}
    table |= {"probability": [0.001, 0.999], "reward": [0, 1]}
    undeclared: Any = kwiklearn.Simulator(
        lambda _, __, rng: (0, rng.random() > 0.001, True), start=0, actions=1
    )
    for env, episodes, seeds in [(table, 10_000, 21), (table, 100_000, 5), (undeclared, 10_000, 5)]:
        ratios = []
        for seed in range(seeds):
            found: Any = kwiklearn.evaluate({0: 0}, env, episodes=episodes, seed=seed)
            exact = stats.binomtest(round(found.value * episodes), episodes).proportion_ci()
            bounds = np.nan if found.lower is None else found.upper - found.lower
            ratios.append(np.array([bounds, np.ptp(found.approximate)]) / (exact.high - exact.low))
        (bounds, likely), worst = np.median(ratios, axis=0), np.nanmax(ratios)
        print(f"{episodes:,} episodes: bounds {bounds:.2f}, likely {likely:.2f}, worst {worst:.2f}")


def agree(what: str, model: Any, ours: Any, theirs: Any, **options: Any) -> None:
    """Both play the likeliest actions, on other seeds, so they must agree within their errors."""
    evaluation = importlib.import_module("stable_baselines3.common.evaluation")
    mean, spread = evaluation.evaluate_policy(model, theirs, EPISODES)
    found: Any = kwiklearn.evaluate(model, ours, episodes=EPISODES, **options)
    print(f"{what}: {found.value:.1f}, and {mean:.1f} by evaluate_policy", flush=True)
    harness.agree(
        what, found.value, mean, np.ptp(found.approximate) / 2 + 3 * spread / EPISODES**0.5
    )


def stable_baselines() -> None:
    harness.require("stable_baselines3")
    sb3 = importlib.import_module("stable_baselines3")
    vec = importlib.import_module("stable_baselines3.common.vec_env")
    make = importlib.import_module("stable_baselines3.common.env_util").make_vec_env
    distributed = importlib.import_module("distributed")

    training = vec.VecNormalize(make("CartPole-v1", 2, env_kwargs={"max_episode_steps": 200}))
    model = sb3.PPO("MlpPolicy", training, n_steps=256, n_epochs=4, seed=0).learn(1024)
    seen, plain = training.obs_rms.count, gymnasium.make("CartPole-v1", max_episode_steps=200)
    forms = [(model, None), (model, training), (model, plain), (model.predict, plain)]
    forms += [
        (model.policy, training),
        (lambda x: model.predict(x, deterministic=True)[0], training),
    ]
    found: Any = [kwiklearn.evaluate(*form, episodes=8).value for form in forms]
    found.append(kwiklearn.evaluate(model, training, episodes=8, workers=2).value)
    with distributed.Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        found.append(kwiklearn.evaluate(model, training, episodes=8, executor=client).value)
    harness.agree("every form of one model", found, [found[0]] * len(found), 0)
    harness.agree("the statistics of training", training.obs_rms.count, seen, 0)
    training.training = False
    agree("PPO behind VecNormalize", model, training, training)

    stacked = vec.VecFrameStack(make("CartPole-v1", 2), 2)
    agree(
        "A2C on stacked frames", sb3.A2C("MlpPolicy", stacked, seed=0).learn(200), stacked, stacked
    )
    swing = make("Pendulum-v1", env_kwargs={"max_episode_steps": 30})
    agree("SAC, with continuous actions", sb3.SAC("MlpPolicy", swing, seed=0), swing, swing)
    best = kwiklearn.select({"trained": model, "left": lambda _: 0}, plain, epsilon=20).best
    print(f"select prefers: {best}")


def memory_and_masks() -> None:
    harness.require("sb3_contrib")
    contrib = importlib.import_module("sb3_contrib")
    masker = importlib.import_module("sb3_contrib.common.wrappers").ActionMasker
    pole: Any = gymnasium.make("CartPole-v1", max_episode_steps=50)
    recurrent = contrib.RecurrentPPO("MlpLstmPolicy", pole, seed=0)
    for weights in recurrent.policy.parameters():
        weights.data.normal_()  # So that its memory matters
    agree("RecurrentPPO", recurrent, pole, recurrent.get_env())

    balanced = masker(pole, lambda it: np.arange(2) == (it.unwrapped.state[2:].sum() > 0))
    found: Any = kwiklearn.evaluate(contrib.MaskablePPO("MlpPolicy", balanced, seed=0), episodes=8)
    harness.agree("MaskablePPO, where only the action that balances is allowed", found.value, 50, 0)


if __name__ == "__main__":
    rare_failure()
    stable_baselines()
    memory_and_masks()
