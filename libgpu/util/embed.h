/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_EMBED_H
#define LIBGPU_EMBED_H

/*
 * Defines NAME_start, which is aligned to 16 bytes, and NAME_end. The path is from where the compiler
 * runs. The compiler does not list the file as a dependency, so make must be told of it.
 */
#define EMBED_FILE(name, path)                                                                    \
	__asm__(".pushsection .rodata\n.balign 16\n" #name "_start: .incbin \"" path "\"\n" #name \
		"_end:\n.popsection");                                                            \
	extern const char name##_start[], name##_end[]

#endif
