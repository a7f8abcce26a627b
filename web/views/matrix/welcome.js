// What a yard with no package tells a newcomer.

import { h } from "../../lib/dom.js";
import { snippet } from "../../parts/commands.js";

const FIRST_MATRIX = `axes:
  torch: [2.6]
  python: [3.12]
gpus: [8.0, 9.0+PTX]
packages:
  - name: causal-conv1d
    versions: [1.7.0]`;

export const welcome = (yard) =>
  h("section.panel.welcome",
    h("h2", "This yard is empty"),
    h("p.muted", "Do either of these. This page follows along, and nothing needs a restart."),
    h("h3", "Build a package"),
    h("p", "Run ", h("code", "wheelyard add NAME"), " in the folder where the server runs, with a name or a git URL as pip takes it. ",
      "Or name the package in ", h("code", "matrix.yaml"), " there, as below. ",
      yard.scheduling
        ? "The build starts once that file changes."
        : ["This server only serves, so then run ", h("code", "wheelyard build"), "."]),
    snippet(FIRST_MATRIX),
    h("h3", "Adopt a wheel that you have"),
    h("p", "Say which torch it was built for."),
    snippet("wheelyard import --torch 2.6.0+cu124 my_kernels-1.0-cp312-cp312-linux_x86_64.whl"));
