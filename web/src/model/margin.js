// How far from the truth a sampled figure may be. The filters and the zoom make figures that the
// tool never saw, so this repeats margin_of() in its margin.c, and a test holds the two together.
import { ESTIMATED, UNKNOWN } from '#page/model/units';

/** @param {Metric} metric @param {number} marks */
export const hasMargin = ({ period }, marks) =>
    Boolean(period) && (marks & (ESTIMATED | UNKNOWN)) === ESTIMATED;

/** The metric, with the bias of the kept processes' peaks alone.
 * @param {Metric} metric @param {boolean[]} kept @returns {Metric} */
export function withPeakOf(metric, kept) {
    if (!metric.peaks) return metric;
    const peak = { processes: 0, turnover: 0, bias: 0 };
    for (const [process, turnover, bias] of metric.peaks) {
        if (!kept[process]) continue;
        peak.processes++;
        peak.turnover += turnover;
        peak.bias += bias;
    }
    return { ...metric, peak };
}

/** Three standard deviations of an estimate, and a peak's bias.
 * @param {number} value @param {Metric} metric */
export function marginBytes(value, { period = 0, peak }) {
    const size = Math.abs(value);
    const half = 4.5 * period;
    const noise = half + Math.sqrt(half * (half + 2 * size));
    const { processes = 0, turnover = 0, bias = 0 } = peak ?? {};
    const single = processes * period;
    const own = size && single + 1.25 * Math.sqrt(2 * single * size * Math.log1p(turnover / size));
    return Math.floor(
        Math.max(noise, Math.min(size, Math.hypot(noise, Math.min(bias, own, size)))),
    );
}
