// No include guard: each inclusion follows NDEBUG afresh. A failed assertion is a fault at its line.

#if !defined(static_assert) && !defined(__cplusplus)
#define static_assert _Static_assert
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __builtin_trap())
#endif
