// Chapter 12's figure lets the reader step the producer, TMA and the consumers by hand.
"use strict";

/**
 * @param {string} name
 * @param {Mbarrier} barrier
 */
function drawBarrier(name, {phase, arrived, arrivals, expectedKib}) {
  const progress = expectedKib ? `${expectedKib} KiB due` : `${arrived}/${arrivals} arrived`;
  return box(phase % 2 ? "purple" : "", element("b", {}, name), `phase ${phase}`,
             box("", progress));
}

/**
 * @param {PipelineModel} model
 * @param {number} stage
 */
function drawStage(model, stage) {
  const {stages} = model.design;
  const tile = upTo(model.started).filter((one) => one % stages === stage).pop();
  const contents = () => {
    if (tile === undefined) return ["", "unused"];
    if (model.isBeingRead(tile - stages)) return ["red", "a race"];
    if (tile >= model.landed) return ["orange", "arriving"];
    if (model.isBeingRead(tile)) return ["green", "being read"];
    return model.queued.some((tiles) => tiles <= tile) ? ["blue", "full"] : ["", "read"];
  };
  const [colour, state] = contents();
  const held = tile === undefined ? "no tile" : `tile ${tile}`;
  const parts = [
    drawBarrier(`full[${stage}]`, model.full[stage]),
    box(`${colour} outlined`, element("b", {}, `stage ${stage}`), held, box("", state)),
    drawBarrier(`empty[${stage}]`, model.empty[stage]),
  ];
  return grid(1, parts, "spaced stage");
}

/** @param {PipelineModel} model */
function fateOf(model) {
  if (model.hasRaced) return "has raced";
  if (model.isDeadlocked()) return "hangs";
  return model.isFinished() ? "finished" : "running";
}

addFigure("12-ring", () => {
  const kTiles = 10;
  const stages = menu("Stages", [4, 3, 2, 1].map((count) => [String(count), count]));
  const right = {emptyArrivals: CONSUMERS * WARPGROUP_WARPS, releasesEarly: false};
  const mistake = menu("Mistake", [
    ["none", right],
    ["release too early", {...right, releasesEarly: true}],
    ["init is told 9", {...right, emptyArrivals: 9}],
  ]);
  const actors = ["Producer", "TMA", ...upTo(CONSUMERS).map((one) => `Consumer ${one}`)];
  /** @type {number[]} These are the actors that have moved, in order. */
  let history = [];
  /** This says why the last press of a button changed nothing, if it did not. */
  let refusal = "";

  function replay() {
    const model = new PipelineModel({stages: stages.read(), kTiles, ...mistake.read()});
    const said = history.map((actor) => model.moves()[actor].run?.());
    return {
      model,
      last: said.pop() ?? "Every barrier is in phase 0, so a wait for parity 1 returns at once."
    };
  }
  /** @param {number} length */
  function rewind(length) {
    history = history.slice(0, length);
    refusal = "";
  }
  /** @param {number} actor */
  function step(actor) {
    const {says, run} = replay().model.moves()[actor];
    refusal = run ? "" : `${actors[actor]} cannot go on: it ${says}.`;
    if (run) history.push(actor);
  }
  const steppers = actors.map((name, actor) => button(name, () => step(actor)));
  for (const {node} of [stages, mistake]) node.oninput = () => rewind(0);

  return {
    title: "The pipeline, step by step",
    hint:
      `You are the scheduler, for ${kTiles} tiles of K. Press Producer until it must wait, and ` +
      "work out who has to move before it can go on. Then make a mistake, and find the " +
      "race or the deadlock. Why is one stage too few for these consumers?",
    needsStill: true,
    controls: [stages, mistake],
    buttons: [
      grid(2, steppers, "actors"), button("Undo", () => rewind(-1)),
      button("Start again", () => rewind(0))
    ],
    draw() {
      const {model, last} = replay();
      model.moves().forEach(({says, run}, actor) => {
        steppers[actor].replaceChildren(element("b", {}, actors[actor]), ` ${says}`);
        steppers[actor].className = run ? "green" : "";
      });
      return {
        counts: {
          "Tiles loaded": model.landed,
          "Tiles queued": Math.min(...model.queued, kTiles),
          "The block": fateOf(model),
        },
        verdict: (refusal || last) + (model.isDeadlocked() ? " Nobody can move: a deadlock." : ""),
        picture: [
          grid(4, upTo(stages.read()).map((stage) => drawStage(model, stage)), "spaced"),
          box("legend",
              "Each barrier shows its current phase, in purple if the parity is 1, and " +
                "the arrivals so far or the bytes that are due. A wait returns once the current " +
                "phase has the other parity than the one that it names."),
        ],
      };
    },
  };
});
