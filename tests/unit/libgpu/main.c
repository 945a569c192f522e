// SPDX-License-Identifier: MIT
#include "unit.h"

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(arena_matches_a_bitmap),
		cmocka_unit_test(arena_skips_many_misaligned_holes),
		cmocka_unit_test(arena_stays_low_and_clear),
		cmocka_unit_test(regions_are_found_by_any_byte),
		cmocka_unit_test(chip_may_have_a_larger_descriptor_and_header),
		cmocka_unit_test(chip_sets_the_values_of_its_descriptor),
		cmocka_unit_test(chip_tells_the_loader_how_to_read_a_cubin),
		cmocka_unit_test(chip_may_run_older_cubins),
		cmocka_unit_test(chip_limits_occupancy),
		cmocka_unit_test(chip_may_lack_features),
		cmocka_unit_test(chip_supplies_the_builtin_code),
		cmocka_unit_test(chip_tables_are_consistent),
		cmocka_unit_test(descriptor_3_has_its_fields),
		cmocka_unit_test(descriptor_5_has_its_fields),
		cmocka_unit_test(careful_descriptor_has_full_barriers_and_no_guesses),
		cmocka_unit_test(bank0_of_sm80_has_its_values),
		cmocka_unit_test(bank0_of_sm120_has_its_values),
		cmocka_unit_test(copy_is_released_by_the_host_if_need_be),
		cmocka_unit_test(careful_launch_invalidates_the_caches),
		cmocka_unit_test(texture_header_1_has_its_fields),
		cmocka_unit_test(copy_names_the_order_of_narrow_texels),
		cmocka_unit_test(target_kernels_are_described),
		cmocka_unit_test(target_call_holds_a_whole_address),
		cmocka_unit_test(target_constant_reads_are_found),
		cmocka_unit_test(target_code_runs_within_its_major_version),
		cmocka_unit_test(cubin_kernels_are_described),
		cmocka_unit_test(cubin_image_is_relocated),
		cmocka_unit_test(cubin_addend_may_lie_in_place),
		cmocka_unit_test(cubin_unknown_relocation_is_refused),
		cmocka_unit_test(cubin_parameters_must_fit_a_launch),
		cmocka_unit_test(cubin_may_have_more_sections_than_16_bits_count),
		cmocka_unit_test(cubin_stack_goes_to_kernels_that_need_it),
		cmocka_unit_test(cubin_call_holds_a_whole_address),
		cmocka_unit_test(cubin_import_costs_only_kernels_that_reach_it),
		cmocka_unit_test(fatbin_prefers_specific_code_in_any_order),
		cmocka_unit_test(entries_around_a_huge_page_unpack_whole),
		cmocka_unit_test(code_is_found_by_address),
		cmocka_unit_test(print_ring_passes_an_unfinished_record),
		cmocka_unit_test(print_ring_survives_damage),
		cmocka_unit_test(launch_allocates_nothing),
		cmocka_unit_test(timeline_crosses_32_bits),
		cmocka_unit_test(copy_is_split_as_asked),
		cmocka_unit_test(only_the_fast_paths_form_chains),
		cmocka_unit_test(trial_notices_a_wrong_kernel),
		cmocka_unit_test(careful_mode_holds_back_clusters),
		cmocka_unit_test(all_queues_fit_half_of_a_small_bar1),
		cmocka_unit_test(module_needs_no_room_in_bar1),
		cmocka_unit_test(managed_memory_keeps_to_the_budget_of_bar1),
		cmocka_unit_test(managed_memory_stays_where_atomics_would_be_lost),
		cmocka_unit_test(allocation_waits_for_a_free_by_another_thread),
		cmocka_unit_test(slow_free_holds_up_no_other_call),
	};

	setenv("LIBGPU_BACKEND", "model", 1);
	random_seed(1);
	return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}
