// Poplar's name for the header of printf.
#include <stdio.h>
