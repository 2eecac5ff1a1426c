// The answers that the tool prepared for each set of processes that the filters can choose.

/** The one for the filtered processes, if it was prepared.
 * @template {{processes: number[]}} T
 * @param {import('#page/model/scope').Scope} scope @param {T[] | undefined} answers */
export function forProcesses(scope, answers) {
    const count = scope.processes.filter(Boolean).length;
    return answers?.find(
        ({ processes }) =>
            processes.length === count && processes.every((id) => scope.processes[id]),
    );
}

/** For a view's `cannotFollow`, when the filtered processes have no answer of their own.
 * @param {import('#page/model/scope').Scope} scope @param {{processes: number[]}[] | undefined} answers */
export function unpreparedFilters(scope, answers) {
    const why =
        !forProcesses(scope, answers) &&
        'This page has no room for that choice, so this shows all processes. ' +
            'cairn report --html with --process writes a page for it.';
    return { host: why, rank: why, process: why };
}
