"""Draw the README's animation from a real run: a failure, its explanation, and the retry.

    MUJOCO_GL=osmesa python docs/animate.py

The physics is Gazebo's if it is installed. The pictures are MuJoCo's, posed from that run.
"""

import textwrap
from math import degrees
from pathlib import Path

import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from expexp_ros.failure.explainer import Explainer
from expexp_ros.house.plan import load_house
from expexp_ros.sim import mjcf
from expexp_ros.sim.episode import Episode
from expexp_ros.sim.scene import Scene
from expexp_ros.task.features import distance
from expexp_ros.task.tracker import Tracker

WIDTH, HEIGHT, CAPTION = 600, 340, 56
TICKS_PER_FRAME, FRAME_MS, READING_MS = 7, 110, 4500
FONT = ImageFont.load_default(17)


class Camera:
    """Follows the robot, and comes close at the table."""

    def __init__(self, scene: Scene) -> None:
        self._model, self._data = mjcf.build_model(scene)
        self._renderer = mujoco.Renderer(self._model, HEIGHT, WIDTH)
        self._renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False

    def draw(self, scene: Scene, text: str, colour: str) -> Image.Image:
        poses = [value for item in scene.items for value in item.pose.values]
        self._data.qpos[:] = [*scene.robot.values, *scene.joints, *poses]
        mujoco.mj_forward(self._model, self._data)
        view, away = mujoco.MjvCamera(), distance(scene.robot.position, scene.table.stand)
        far = float(np.clip(away - 0.8, 0, 1.5)) / 1.5
        view.lookat = far * np.array([4.5, 3.2, 0]) + (1 - far) * np.array(scene.table.point(0.4))
        view.lookat[2] += 0.15
        view.distance, view.elevation = 2.3 + 7.5 * far, -28 - 32 * far
        view.azimuth = degrees(scene.table.stand[2]) + 90 + 15 * (1 - far)
        self._renderer.update_scene(self._data, view)
        frame = Image.new("RGB", (WIDTH, HEIGHT + CAPTION), "white")
        frame.paste(Image.fromarray(self._renderer.render()))
        ImageDraw.Draw(frame).text((10, HEIGHT + 7), textwrap.fill(text, 70), colour, FONT)
        return frame


def main() -> None:
    explainer, frames, durations = Explainer.load(), [], []
    tracker, text = Tracker(explainer.task), ""
    with Episode(load_house(), "occluded", "coke can", 1, simulator="auto") as episode:
        camera = Camera(episode.setting.scene)
        for _attempt in range(2):
            told = None
            for i, tick in enumerate(episode.run()):
                for sample in tracker.update(tick.state):
                    if sample.failed_action:
                        (told,) = explainer.explain([sample])
                    else:
                        (text,) = explainer.narrate([sample])
                if i % TICKS_PER_FRAME == 0 and not told:
                    frames.append(camera.draw(tick.scene, text, "#444444"))
                    durations.append(FRAME_MS)
            text = f"{told.text} {told.recovery.text}" if told else text
            frames.append(camera.draw(tick.scene, text, "#b00020" if told else "#106030"))
            durations.append(READING_MS)
            print(text)
            if told:
                episode.apply(told.recovery.verb, told.recovery.target)
    samples = Image.fromarray(np.concatenate([*frames[::12], frames[durations.index(READING_MS)]]))
    palette = samples.quantize(96, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    path = Path(__file__).parent / "images" / "run.gif"
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
