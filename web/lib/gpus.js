// GPUs by name, and which device code runs on them. `known` is the catalogue's list of {name, capability}.

const CODE = /^(\d+)\.(\d)([af]?)(\+PTX)?$/;
const JETSONS = [53, 62, 72, 87, 101]; // they share machine code with no other GPU
const ORIN = 87;
const FIRST_CUDA_WITH_PLAIN_ORIN = 132;
const MOST_NAMES = 2;

function parse(code) {
  const [, major, minor, suffix, ptx] = code.match(CODE) ?? [];
  return { capability: `${major}.${minor}`, major, number: Number(major + minor), suffix, ptx };
}

/** Whether any of `codes`, such as 8.0, 9.0a or 9.0+PTX, runs on a capability. `cuda` is a tag such as cu124. */
export function runsOn(codes, capability, cuda) {
  const device = parse(capability);
  return codes.map(parse).some(({ major, number, suffix, ptx }) => {
    if (number === device.number) return true;
    if (suffix === "a" || number > device.number) return false;
    if (ptx && !suffix) return true;
    if (major !== device.major) return false;
    if (device.number === ORIN && Number(cuda.match(/\d+/)) >= FIRST_CUDA_WITH_PLAIN_ORIN) return true;
    return !JETSONS.includes(number) && !JETSONS.includes(device.number);
  });
}

/** A capability or a target with the best known of its GPUs, as in "8.0 (A100, A30)". */
export function withNames(code, known) {
  const names = known.filter(({ capability }) => capability === parse(code).capability).map(({ name }) => name.replace(/ \(.*/, ""));
  return names.length ? `${code} (${names.slice(0, MOST_NAMES).join(", ")})` : code;
}

export const targetNames = (codes, known) => codes.map((code) => withNames(code, known)).join(", ");

/** The GPU that an address means by a name or a capability: its `value`, `capability` and `label`. Null if none. */
export function findGpu(text, known) {
  const named = known.find(({ name }) => name.toLowerCase() === text?.toLowerCase());
  if (named) return { value: named.name, capability: named.capability, label: `the ${named.name}` };
  if (!/^\d+\.\d$/.test(text)) return null;
  return { value: text, capability: text, label: `compute capability ${withNames(text, known)}` };
}
