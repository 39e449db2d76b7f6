// libc++ needs this type, although a tile has no calendar.
#pragma once

typedef long long time_t;
