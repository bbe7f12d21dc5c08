/* Decodes a picture that is stored as a barcode, and writes it as a frame: the kind of work that the iVM is for.
 *
 * Each input image is a grid of square cells, CELL pixels wide, that are dark for 1 and light for 0. Read row by
 * row, the bits are bytes: the picture's width, its height, and then runs of a count, red, green and blue.
 *
 *     tilecc run --input-frames=scans --output-frames=frames decode_image.c
 */
#include <ivm64.h>
#include <stdio.h>

enum { CELL = 2 };

static unsigned long columns, cells, next_cell;

static unsigned read_bit(void)
{
    unsigned long left = next_cell % columns * CELL, top = next_cell / columns * CELL;
    unsigned light = 0;
    for (int y = 0; y < CELL; y++)
        for (int x = 0; x < CELL; x++)
            light += ivm64_read_pixel(left + x, top + y);
    next_cell++;
    return light < 128 * CELL * CELL;
}

/* Gives 0 after the last cell. */
static unsigned read_byte(void)
{
    unsigned byte = 0;
    if (next_cell + 8 <= cells)
        for (int bit = 0; bit < 8; bit++)
            byte = byte << 1 | read_bit();
    return byte;
}

int main(void)
{
    unsigned long scan_width, scan_height;
    for (unsigned long scan = 0; ivm64_read_frame(scan, &scan_width, &scan_height); scan++) {
        columns = scan_width / CELL;
        cells = columns * (scan_height / CELL);
        next_cell = 0;
        unsigned width = read_byte(), height = read_byte();
        ivm64_new_frame(width, height, 0);
        for (unsigned done = 0; done < width * height;) {
            unsigned count = read_byte(), red = read_byte(), green = read_byte(), blue = read_byte();
            if (count == 0) {
                printf("scan %lu ends after %u pixels\n", scan, done);
                return 1;
            }
            for (; count > 0 && done < width * height; count--, done++)
                ivm64_set_pixel(done % width, done / width, red, green, blue);
        }
        printf("scan %lu: %u by %u\n", scan, width, height);
    }
    return 0;
}
