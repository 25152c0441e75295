/* An application that names its phases, and keeps its warm-up out of the trace. It runs on the runtime of tasks.h.
 *
 *   cc marked_up.c tasks.c $(pkg-config --cflags --libs pitot) -o marked_up
 *   pitot record --range frame -- ./marked_up
 */
#include <pitot/marker.h>

#include "tasks.h"

enum {
    CELLS = 100000,
    FRAMES = 3,
    TILES = 4
};

static void shade(void *memory)
{
    unsigned *cells = memory;
    for (unsigned i = 1; i < CELLS; i++)
        cells[i] = cells[i - 1] * 31 + i;
}

static void draw(const char *name)
{
    pitot_range_push("draw");
    for (int tile = 0; tile < TILES; tile++)
        tasks_submit(name, shade, tile, CELLS * sizeof(unsigned));
    pitot_range_pop();
    tasks_wait();
}

int main(void)
{
    pitot_pause();
    draw("warm_up");
    pitot_resume();

    uint64_t movie = pitot_range_start("movie");
    for (int frame = 0; frame < FRAMES; frame++) {
        pitot_range_push("frame");
        draw("shade");
        pitot_range_pop();
    }
    pitot_mark("credits");
    draw("titles");
    pitot_range_stop(movie);
    return 0;
}
