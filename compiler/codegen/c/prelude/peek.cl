// Reads a word that atomics change. An atomic here would make all threads queue; only a race checker wants one.
#ifdef QC_CHECKS_RACES
#define atomic_peek(space, word) atomic_or(word, 0u)
#else
#define atomic_peek(space, word) (*(volatile space uint*)(word))
#endif
