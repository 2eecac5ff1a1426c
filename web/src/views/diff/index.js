// A comparison of two profiles. Its figures need no view of their own: each metric has a `before`,
// and the widgets then show the change.
import { changeCards } from '#page/views/diff/changes';

/** @param {string} name @param {DiffSide} side */
const warnings = (name, { notices }) =>
    notices.filter(({ warns }) => warns).map(({ text }) => `${name} profile: ${text}`);

/** @type {Feature} */
export default {
    heading: ({ data: { diff } }) =>
        diff && {
            title: `${diff.old.location} → ${diff.new.location}`,
            facts: [...new Set([diff.old.command, diff.new.command])],
        },
    alerts: ({ data: { diff } }) => diff?.doubts,
    summary: {
        cards: changeCards,
        warnings({ profile }) {
            const { diff } = profile.data;
            return diff && [...warnings('old', diff.old), ...warnings('new', diff.new)];
        },
        quality({ profile }) {
            const { diff } = profile.data;
            return (
                diff && [
                    ...diff.remarks,
                    diff.leftOut.length ? `not compared: ${diff.leftOut.join(', ')}` : '',
                ]
            );
        },
    },
};
