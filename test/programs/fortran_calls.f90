! Calls every procedure of the Fortran module, so that a wrong interface shows as a wrong value.
program fortran_calls
    use, intrinsic :: iso_c_binding
    use dtl
    implicit none
    integer(c_size_t), parameter :: words = 2**16, word = 8, start = 0
    integer(c_int64_t), pointer :: mine(:)
    type(c_ptr) :: array
    type(dtl_gptr) :: theirs
    integer :: rank, peer

    call check(dtl_init() == DTL_OK, "init")
    rank = dtl_rank()
    peer = mod(rank + 1, dtl_size())
    call allocate_and_place()
    call use_pointers()
    call transfer_words()
    call update_words()
    call publish_one()
    call check(dtl_free(array) == DTL_OK, "free")
    call check(dtl_finalize() == DTL_OK, "finalize")

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "check failed: " // what
    end subroutine

    type(dtl_gptr) function their_word(index)
        integer, intent(in) :: index
        their_word = dtl_gptr_add(theirs, (index - 1) * word)
    end function

    subroutine allocate_and_place()
        type(dtl_array_info) :: info
        integer(c_size_t) :: offset, bytes
        call check(dtl_alloc(words * word, dtl_alloc_options(pages=DTL_PAGES_SMALL), array) &
                   == DTL_OK, "alloc")
        call check(dtl_thread_share(array, 1, 2, offset, bytes) == DTL_OK, "thread_share")
        call check(offset == words * word / 2 .and. bytes == offset, "the second half")
        call check(dtl_touch(dtl_data(array), words * word) == DTL_OK, "touch")
        call check(dtl_collapse(dtl_data(array), words * word) == DTL_OK, "collapse")
        call check(dtl_query_array(array, info) == DTL_OK, "query_array")
        call check(info%bytes == words * word .and. info%pages == DTL_PAGES_SMALL, "the options")
        call c_f_pointer(dtl_data(array), mine, [words])
        mine = 0
        call check(dtl_barrier() == DTL_OK, "barrier")
    end subroutine

    subroutine use_pointers()
        theirs = dtl_gptr_on(dtl_at(array, rank, start), peer)
        call check(dtl_gptr_rank(theirs) == peer, "gptr_on")
        call check(dtl_gptr_rank(DTL_GPTR_NULL) == -1, "the null pointer")
        call check(c_associated(dtl_direct(dtl_at(array, rank, word)), c_loc(mine(2))), "direct")
    end subroutine

    subroutine transfer_words()
        integer(c_int64_t) :: got(2), grid(2, 2)
        call check(dtl_put(theirs, [7_c_int64_t, 8_c_int64_t], 2 * word) == DTL_OK, "put")
        call check(dtl_fence() == DTL_OK, "fence")
        call check(dtl_put(their_word(2), 9_c_int64_t, word) == DTL_OK, "second put")
        call check(dtl_flush(peer) == DTL_OK, "flush")
        call check(dtl_get(got, theirs, 2 * word) == DTL_OK, "get")
        call check(all(got == [7, 9]), "the words put")
        grid = 0
        call check(dtl_get(grid(1, :), theirs, 2 * word) == DTL_OK, "get into a section")
        call check(all([grid] == [7, 0, 9, 0]), "the section")
        call check(dtl_get(got, theirs, words * word + 1) == DTL_ERR_RANGE, "a get past the end")
        call check(index(dtl_last_error(), "dtl_get") > 0, "last_error")
        call check(dtl_strerror(DTL_ERR_RANGE) /= dtl_strerror(DTL_OK), "strerror")
    end subroutine

    subroutine update_words()
        integer(c_int64_t) :: old, olds(2)
        real(c_double) :: total
        call check(dtl_atomic(theirs, DTL_INT64, DTL_ADD, 3_c_int64_t, old) == DTL_OK, "atomic")
        call check(old == 7, "the value before the add")
        call check(dtl_compare_swap(theirs, DTL_INT64, 10_c_int64_t, 20_c_int64_t, old) == DTL_OK, &
                   "compare_swap")
        call check(old == 10, "the value before the swap")
        call check(dtl_atomic_batch([theirs, their_word(2)], DTL_INT64, DTL_SWAP, &
                                    [1_c_int64_t, 2_c_int64_t], olds, 2_c_size_t) == DTL_OK, "batch")
        call check(all(olds == [20, 9]), "the values before the batch")
        call check(dtl_accumulate(their_word(3), DTL_DOUBLE, DTL_ADD, [1.5_c_double], 1_c_size_t) &
                   == DTL_OK, "accumulate")
        call check(dtl_flush_all() == DTL_OK, "flush_all")
        call check(dtl_atomic(their_word(3), DTL_DOUBLE, DTL_LOAD, old=total) == DTL_OK, "load")
        call check(abs(total - 1.5) < epsilon(total), "the sum")
        call check(dtl_progress() == DTL_OK, "progress")
    end subroutine

    subroutine publish_one()
        type(c_ptr) :: small
        type(dtl_gptr) :: at
        call check(dtl_alloc_local(word, array=small) == DTL_OK, "alloc_local")
        call check(dtl_publish(small, at) == DTL_OK, "publish")
        call check(c_associated(dtl_direct(at), dtl_data(small)), "the published pointer")
        call check(dtl_free(small) == DTL_OK, "free of the published array")
    end subroutine

end program
