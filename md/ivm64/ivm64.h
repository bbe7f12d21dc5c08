/* The iVM's devices. Output is a series of frames, each with text, bytes, an image and sound. */
#ifndef _IVM64_H
#define _IVM64_H

#define __IVM64_DEVICE static __inline__ __attribute__((__always_inline__))

/* Adds a code point to the frame's text, and shows it at once. */
__IVM64_DEVICE void ivm64_put_char(unsigned long code)
{
    __asm__ volatile("put_char! (load8 %0)" : : "m"(code));
}

/* Gives a code point, or 4 at the end of the input. */
__IVM64_DEVICE unsigned long ivm64_read_char(void)
{
    unsigned long code;
    __asm__ volatile("read_char\n store8! (+ %0 8)" : "=m"(code));
    return code;
}

__IVM64_DEVICE void ivm64_put_byte(unsigned long byte)
{
    __asm__ volatile("put_byte! (load8 %0)" : : "m"(byte));
}

/* Ends the frame and starts the next. `rate` is its samples in a second. */
__IVM64_DEVICE void ivm64_new_frame(unsigned long width, unsigned long height, unsigned long rate)
{
    __asm__ volatile("new_frame!!! (load8 %0) (load8 %1) (load8 %2)" : : "m"(width), "m"(height), "m"(rate));
}

/* The origin is at the top left, and each colour is 0 to 255. */
__IVM64_DEVICE void ivm64_set_pixel(unsigned long x, unsigned long y, unsigned long red, unsigned long green,
                                    unsigned long blue)
{
    __asm__ volatile("set_pixel!!!!! (load8 %0) (load8 %1) (load8 %2) (load8 %3) (load8 %4)"
                     :
                     : "m"(x), "m"(y), "m"(red), "m"(green), "m"(blue));
}

/* Each sample is -32768 to 32767. */
__IVM64_DEVICE void ivm64_add_sample(long left, long right)
{
    __asm__ volatile("add_sample!! (load8 %0) (load8 %1)" : : "m"(left), "m"(right));
}

/* Loads an input image, counted from 0. Gives 0, and a size of 0 by 0, if there is no such image. */
__IVM64_DEVICE int ivm64_read_frame(unsigned long index, unsigned long *width, unsigned long *height)
{
    unsigned long across, down;
    __asm__ volatile("read_frame! (load8 %2)\n store8! (+ %1 16)\n store8! (+ %0 8)"
                     : "=m"(across), "=m"(down)
                     : "m"(index));
    *width = across;
    *height = down;
    return across != 0;
}

/* A pixel of that image, from 0 for black to 255 for white. */
__IVM64_DEVICE unsigned ivm64_read_pixel(unsigned long x, unsigned long y)
{
    unsigned long grey;
    __asm__ volatile("read_pixel!! (load8 %1) (load8 %2)\n store8! (+ %0 8)" : "=m"(grey) : "m"(x), "m"(y));
    return grey;
}

#endif
