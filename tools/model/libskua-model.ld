/*
 * SPDX-License-Identifier: MIT
 * An empty GNU ld script, installed as libskua-model.so. With it, -lskua-model adds nothing to a
 * program that can load the plug-in. With -static, the linker takes libskua-model.a instead.
 */
