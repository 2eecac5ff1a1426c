// How the run and its processes ended, in the terminal's words.
import { counted, format } from '#page/model/units';
import { span } from '#page/widgets/dom';

/** @param {import('#page/model/profile').Profile} profile @returns {Heading | undefined} */
export function heading({ data: { outcome }, processes }) {
    const hosts = [...new Set(processes.flatMap((process) => process?.host || []))];
    return (
        outcome && {
            title: outcome.command,
            facts: [
                outcome.ending,
                outcome.duration ? format(outcome.duration, 'nanoseconds') : '',
                outcome.counts,
                hosts.length > 1 ? counted(hosts.length, 'host') : hosts[0],
            ].filter(Boolean),
        }
    );
}

/** A process's ending, which stands out if its figures stop early. @param {Process} process */
export const endingLabel = ({ ending, cutShort }) => span(cutShort ? 'tag cut-short' : '', ending);
