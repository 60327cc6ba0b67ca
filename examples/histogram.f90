! A histogram whose bins are spread over all ranks. OpenMP threads place the bins by first touch,
! every rank counts into them with atomics, and each then checks its neighbour's.
program histogram
    use, intrinsic :: iso_c_binding
    use dtl
    implicit none
    integer(c_size_t), parameter :: bins = 2**19, word = c_sizeof(0_c_int64_t)
    integer(c_size_t), parameter :: samples = 256, spacing = bins / samples
    integer(c_int64_t), pointer :: mine(:)
    integer(c_int64_t), allocatable :: theirs(:)
    integer(c_size_t) :: i
    type(c_ptr) :: array
    integer :: rank, peer, owner

    call check(dtl_init())
    rank = dtl_rank()
    peer = mod(rank + 1, dtl_size())

    call check(dtl_alloc_local(bins * word, array=array))
    call c_f_pointer(dtl_data(array), mine, [bins])
    !$omp parallel do schedule(static)
    do i = 1, bins
        mine(i) = 0
    end do
    call check(dtl_commit(array))

    do owner = 0, dtl_size() - 1
        do i = 0, samples - 1
            call check(dtl_atomic(dtl_at(array, owner, i * spacing * word), DTL_INT64, DTL_ADD, &
                                  1_c_int64_t))
        end do
    end do
    call check(dtl_barrier())

    allocate (theirs(bins))
    call check(dtl_get(theirs, dtl_at(array, peer, 0_c_size_t), bins * word))
    if (any(theirs(::spacing) /= dtl_size()) .or. sum(theirs) /= samples * dtl_size()) then
        error stop "the counts are wrong"
    end if
    print "(3(a, i0))", "rank ", rank, " counted ", sum(theirs), " samples on rank ", peer

    deallocate (theirs)
    call check(dtl_free(array))
    call check(dtl_finalize())

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= DTL_OK) error stop 1 ! DTL has said why
    end subroutine

end program
