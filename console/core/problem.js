/** A failure to tell the operator about, as opposed to a fault in the console. */
export class Problem extends Error {}
