/* findings.c: GROWING, for a place whose live bytes kept rising. */
#include "base/text.h"
#include "features/leaks/advice.h"
#include "features/timeline/feature.h"
#include "features/timeline/growth/places.h"
#include "report/text/spark.h"

/* What a program that keeps running has at stake is what it will hold in a day. */
enum { MAX_FINDINGS = 2, OUTLOOK_SECONDS = 24 * 60 * 60 };

void find_growing(struct report *report, struct findings *findings,
                  const struct finding_kind *kind) {
    struct growth growth = growth_in(report);
    struct places places = places_of(report, &growth, GROWTH_NOTABLE);
    size_t found = 0;
    VEC_EACH(place, places.list) {
        if (place->last - place->first < NOTABLE_GAIN) continue;
        if (found++ == MAX_FINDINGS || place->weight < places.list.items[0].weight / 20) break;
        char *text = text_format("+%s, to %s", spark_rate(place->weight).text,
                                 heap_figure(report, place->last).text);
        VEC_PUSH(findings->list,
                 (struct finding){.kind = kind,
                                  .sites = places.sites,
                                  .frame = place->frame,
                                  .text = text,
                                  /* It need hold nothing at the heap's peak, or at the end. */
                                  .line_metric = "alloc_bytes",
                                  .outlook = place->last + place->weight * OUTLOOK_SECONDS});
    }
    if (places.sites) VEC_PUSH(findings->owned, places.sites);
    VEC_FREE(places.list);
    growth_free(&growth);
}

void advise_growing(struct report *report, struct finding *finding) {
    finding->advice = advice_for_kept_blocks(report, finding);
    char *command = report_command(report, "--view growth");
    finding->details =
        text_format("For all that grows, or with --from after a warm-up: %s", command);
    free(command);
}
