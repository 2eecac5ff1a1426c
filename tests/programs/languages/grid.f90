subroutine fill_grid(n)
  integer, intent(in) :: n
  real(8), pointer :: cells(:, :)
  allocate(cells(n, n))
  cells = 2
  print *, sum(cells)
end subroutine

program grid
  call fill_grid(300)
end program
