/* SPDX-License-Identifier: MIT */
/* Tests of libgpu's inner parts, for what the public API cannot show. */
#ifndef TESTS_UNIT_LIBGPU_H
#define TESTS_UNIT_LIBGPU_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"
/* libgpu has a macro of this name too. */
#undef fail
#include "util/error.h"
#include "util/macros.h"

void arena_matches_a_bitmap(void **state);
void arena_skips_many_misaligned_holes(void **state);
void arena_stays_low_and_clear(void **state);
void regions_are_found_by_any_byte(void **state);

void chip_may_have_a_larger_descriptor_and_header(void **state);
void chip_sets_the_values_of_its_descriptor(void **state);
void chip_tells_the_loader_how_to_read_a_cubin(void **state);
void chip_may_run_older_cubins(void **state);
void chip_limits_occupancy(void **state);
void chip_may_lack_features(void **state);
void chip_supplies_the_builtin_code(void **state);
void chip_tables_are_consistent(void **state);

void descriptor_3_has_its_fields(void **state);
void descriptor_4_prefetches_the_start_of_the_code(void **state);
void descriptor_4_hands_over_through_latches(void **state);
void descriptor_5_has_its_fields(void **state);
void careful_descriptor_has_full_barriers_and_no_guesses(void **state);
void bank0_of_sm80_has_its_values(void **state);
void bank0_of_sm120_has_its_values(void **state);
void copy_is_released_by_the_host_if_need_be(void **state);
void careful_launch_invalidates_the_caches(void **state);
void texture_header_1_has_its_fields(void **state);
void copy_names_the_order_of_narrow_texels(void **state);

void target_kernels_are_described(void **state);
void target_call_holds_a_whole_address(void **state);
void target_constant_reads_are_found(void **state);
void target_code_runs_within_its_major_version(void **state);

void cubin_kernels_are_described(void **state);
void cubin_image_is_relocated(void **state);
void cubin_addend_may_lie_in_place(void **state);
void cubin_unknown_relocation_is_refused(void **state);
void cubin_parameters_must_fit_a_launch(void **state);
void cubin_may_have_more_sections_than_16_bits_count(void **state);
void cubin_stack_goes_to_kernels_that_need_it(void **state);
void cubin_call_holds_a_whole_address(void **state);
void cubin_import_costs_only_kernels_that_reach_it(void **state);
void fatbin_prefers_specific_code_in_any_order(void **state);
void entries_around_a_huge_page_unpack_whole(void **state);
void code_is_found_by_address(void **state);

void print_ring_passes_an_unfinished_record(void **state);
void print_ring_survives_damage(void **state);

void launch_allocates_nothing(void **state);
void timeline_crosses_32_bits(void **state);
void copy_is_split_as_asked(void **state);

void only_the_fast_paths_form_chains(void **state);
void trial_notices_a_wrong_kernel(void **state);
void careful_mode_holds_back_clusters(void **state);
void all_queues_fit_half_of_a_small_bar1(void **state);
void module_needs_no_room_in_bar1(void **state);
void managed_memory_keeps_to_the_budget_of_bar1(void **state);
void managed_memory_stays_where_atomics_would_be_lost(void **state);

void allocation_waits_for_a_free_by_another_thread(void **state);
void slow_free_holds_up_no_other_call(void **state);

#endif
