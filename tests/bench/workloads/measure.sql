create temp table notes (id int primary key, author int, body text)
insert into notes select i, (i * 31) % 500, 'note ' || (i * 13 % 9973) from generate_series(1, 40000) i
update notes set body = upper(body) where author % 5 = 0
select max(place) from (select rank() over (partition by author order by body) as place from notes) ranked
select count(*), min(a.body) from notes a join notes b on b.id = a.author where a.body like '%7%'
